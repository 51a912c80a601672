// What can be read from the state about an item's questions.
//
// A step is one question, { questions: [index], keys }, or a group of yes-or-no questions that are ticked,
// { questions, keys, yes }, where `yes` has the place of the answer that each tick gives.
// Picks are the place of the chosen answer for each question, or null where there is none yet.

export const hasSeveral = (state) => state.steps.length > 1 || state.steps[0].questions.length > 1;
// A pilot of notes alone. Its one answer, whose key is Enter, only says that the note is done.
export const isNoteOnly = (state) => !hasSeveral(state) && state.steps[0].keys.length === 1;
export const currentKeys = (state) => state.steps[state.step].keys;
export const isComplete = (picks) => !picks.includes(null);
export const isAnswered = (step, picks) => step.questions.every((question) => picks[question] !== null);

// The first step that lacks an answer, or -1.
export const firstOpenStep = (state, picks) => state.steps.findIndex((step) => !isAnswered(step, picks));

export function picksOf(state, token = state.shown) {
  const draft = state.drafts[token];
  if (draft?.picks) return draft.picks;
  const answer = draft?.answer ?? state.cards[token]?.answer ?? "";
  if (/^\d/.test(answer)) return answer.split(",").map(Number);
  return state.steps.flatMap((step) => step.questions.map(() => null));
}

// A box that loses its tick says "no" only if its group has been answered. Until then it says nothing.
export function withTickChanged(step, picks, place) {
  const [question, yes] = [step.questions[place], step.yes[place]];
  if (picks[question] !== yes) return picks.with(question, yes);
  return picks.with(question, isAnswered(step, picks) ? 1 - yes : null);
}

export function withOthersUnticked(step, picks) {
  return picks.map((pick, question) => {
    const place = step.questions.indexOf(question);
    return pick === null && place >= 0 ? 1 - step.yes[place] : pick;
  });
}
