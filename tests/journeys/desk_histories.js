// Puts seeded histories through the desk's transitions, with no page and a made-up server. Returns the rules that broke.
async (histories, steps) => {
  const { next, start } = await import("/static/js/desk/transitions.js");
  const broken = new Set();
  const questions = steps.flatMap((step) => step.questions).length;
  const whole = (place) => Array(questions).fill(place).join();
  let saved = 0;

  function freeze(value) {
    if (value && typeof value === "object" && !Object.isFrozen(value)) Object.values(Object.freeze(value)).forEach(freeze);
    return value;
  }

  for (let history = 1; history <= histories; history++) {
    let seed = history * 7919;
    const pick = (options) => options[(seed = (seed * 48271) % 2147483647) % options.length];
    const items = [..."abcdefgh"].map((token) => ({ token, version: "", answer: null, note: "", locked: false }));
    const card = (item) => ({ ...item, html: item.token });
    const store = (item, answer, note) => Object.assign(item, { answer, note, version: `${answer} ${note}` });

    function hand(have = [], changed = []) {
      const held = items.filter((item) => item.answer === null).slice(0, 2);
      const strays = items.filter((item) => item.answer !== null && have.includes(item.token));
      const cards = held.map((item) => (have.includes(item.token) ? { token: item.token } : card(item)));
      return { hand: cards, stored: [...changed, ...strays].map((item) => ({ ...item })), idle: null };
    }

    function serve({ kind, token, answer, note, version, have }) {
      const item = kind === "back" ? pick(items.filter((each) => each.answer !== null)) : items.find((each) => each.token === token);
      if (kind === "sync") return { type: "succeeded", reply: hand(have) };
      if (kind !== "save") return item ? { type: "succeeded", reply: card(item) } : { type: "failed", status: 404 };
      const isRepeat = item.answer === answer && item.note === note;
      if (item.answer !== null && !isRepeat && (answer === "skip" || item.version !== version)) return { type: "failed", status: 409 };
      store(item, answer === "skip" ? null : answer, note);
      saved += 1;
      return { type: "succeeded", reply: hand(have, [item]) };
    }

    function amongQuestions() {
      const step = pick([...steps.keys()]);
      return [
        ...Array(2).fill({ type: "type", character: pick([..."122"]) }),
        { type: "choose", step, place: pick([0, 1]) },
        { type: "enter" },
        { type: steps[step].yes ? "finishStep" : pick(["previousStep", "nextStep", "goToStep", "saveWhole"]), step },
      ];
    }

    const load = (drafts) => freeze(start({ steps, reply: hand(), drafts, now }));
    const read = new Set();
    let now = 0;
    let state = load({});
    for (let step = 0; step < 150; step++) {
      if (state.shownAt === null) state = freeze(next(state, { type: "drawn", now }));
      now += pick([50, 400, 400]);
      if (now - state.shownAt >= 300) read.add(state.shown);
      const wasWriting = ["note", "reason"].includes(state.mode);
      let event = pick([
        { type: "type", character: pick([..."1220"]) },
        { type: "answer", value: pick(questions === 1 ? ["0", "1", "skip", "cannot"] : ["skip", "cannot"]) },
        ...(questions === 1 ? [] : amongQuestions()),
        wasWriting ? { type: "writeNote", note: pick(["", "one", "two"]) } : { type: "openNote" },
        { type: wasWriting ? pick(["confirmNote", "leaveNote"]) : pick(["back", "forward", "endTyping", "toggleRaw", "returned"]) },
        pick(["another tab", "reload", "lost reply", "no connection"]),
        ...Array(3).fill("reply"),
      ]);
      const isTheAnnotators = typeof event !== "string";
      if (event === "another tab") store(pick(items), whole(1), "elsewhere");
      else if (event === "reload") state = load(state.drafts);
      else if (isTheAnnotators || state.request) {
        const outcome = event === "reply" || event === "lost reply" ? serve(state.request) : null;
        if (!isTheAnnotators) event = event === "reply" ? outcome : { type: "failed", message: "No connection." };
        const before = state;
        state = freeze(next(state, { ...event, now }));
        if (wasWriting && !isTheAnnotators && state.shown !== before.shown) broken.add("The item changed under a note.");
        const picksOnAnother = (token) => token !== before.shown && state.drafts[token].picks?.join() !== before.drafts[token]?.picks?.join();
        if (Object.keys(state.drafts).some(picksOnAnother)) broken.add("A question was answered on an item out of sight.");
        if (state.drafts[before.shown]?.picks && before.cards[before.shown].answer === null && !read.has(before.shown)) broken.add("A question was answered unread.");
      }
      const { request, shown, cards } = state;
      if (shown !== null && cards[shown]?.html !== shown) broken.add("The item on the screen has no text.");
      if (!(state.step in steps)) broken.add("No question takes the next key.");
      if (request?.kind !== "save") continue;
      const isWhole = /^\d+(,\d+)*$/.test(request.answer) && request.answer.split(",").length === questions;
      if (!isWhole && !["skip", "cannot"].includes(request.answer)) broken.add("A part of an item was saved.");
      if (typeof request.version !== "string") broken.add("A save names no version.");
      if (cards[request.token].answer === null && !read.has(request.token)) broken.add("An item was answered unread.");
    }
  }
  return { broken: [...broken], saved };
};
