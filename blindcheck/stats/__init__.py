"""The statistics of a record. Pure: arrays in, frozen dataclasses out (`dataclasses.asdict` gives plain JSON).

Conventions, the same in every module:

- Arrays hold one entry per item, in one order. Binary figures take booleans; the others take integer class codes from
  0, with `MISSING` (-1) where a rater gave none. To keep a judge's unanswered items in a kappa, give them a code of
  their own. On a scale, codes are positions on the declared scale.
- Every function of a record ends with `design=None, draws=Draws()`. A `Design` weights the figure; without one,
  or with equal weights, the sample counts as random. It also carries the clusters, which widen every interval.
  `Draws` holds the number of draws, their seed and the intervals' level.
  For figures on some of the items, pass `array[mask]` and `design.take(mask)`.
- A number comes as a `Figure`: `estimate`, `lower`, `upper`, `n` (labelled items under it), `x` (a rate's unweighted
  count) and `reason`. An undefined figure has None for its numbers, and `reason` says why. Estimates never depend on
  the draws.

intervals    Figure, Draws, MISSING, wilson(x, n)
design       Design.from_pool(stratum, pool), Design.from_probabilities(inclusion_prob, stratum=None), .take, .weights
clusters     clustered(design, keys): the design of items that belong together; a figure's design effect
means        Means: the draws behind every interval that has no formula
rates        rate(hit, among=None): swap inconsistency is rate(inconsistent, checked); counted_rate(x, n); mean(values)
binary       headline(gold, judge): kappa, kappa_bootstrap, sensitivity, specificity, sens_halfwidth
             agreement(gold, judge): the table, the context of kappa and its flags; kappa(gold, judge) alone
classes      per_class(gold, judge, classes): the confusion matrix, and precision, recall and F1
raters       pair_kappa(a, b), scale_agreement(a, b, grades), tally(labels), fleiss(tallies), alpha(tallies, level)
paired       human_ceiling(judge, first, second), compare_judges(gold, old, new)
alternative  alternative_annotator(item, rater, value, judge, ...): could the judge stand in for a person?
segments     strict_rate(hit, among) at strict_level(conf, looked_at): does a segment clearly fail?
calibration  calibration(confidence, correct)
length       choice_length_bias(lengths, gold, judge), grade_length_bias(length, gold, judge)
criteria     Criteria, look_level(look), decide(criteria, kappa=..., ...)
sampling     the order in which items are served, strata, and the stopping rule
sequential   the checks of a round that stops when it is clear, and next_step(questions, items, budget)
planner      what a design costs, and its chance of a clear answer; it stands on `options` and `forecast`
correction   prediction_powered(gold, judge, unlabelled), also for a spot check; rogan_gladen(gold, judge, x, n)
             segment_correction.by_segment(gold, judge, segment, calls) uses each segment's own error rates
comparison   difference(judge, people, cluster) between two systems, on `score_limits`; checked(...) stops when clear
alarm        watch(periods, criteria): has the judge fallen below its criteria?
drift        drift(old, new, positive, gold), recheck_draws(draws)
"""
