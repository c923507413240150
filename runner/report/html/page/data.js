// What html/page_data.cc writes. Times are microseconds since the run started, and a `Pooled` is a
// position in `texts`. The lists of one object are columns of one length.

/** @typedef {number} Pooled */

/**
 * @typedef {object} Tests
 * @property {Pooled[]} stem The start of the id.
 * @property {string[]} rest
 * @property {Pooled[]} entry
 * @property {number[]} outcome
 * @property {number[]} duration
 * @property {Pooled[]} message
 * @property {Record<number, Pooled[]|undefined>} passages By test: title, text, title, text...
 */

/**
 * @typedef {object} Gang
 * @property {Pooled} entry
 * @property {number} attempt
 * @property {number} round
 * @property {number} track
 * @property {number} start
 * @property {number} end
 * @property {Record<'rank'|'host'|'start'|'end'|'spawned', number[]>} ranks
 * @property {Record<'test'|'start'|'length'|'outcome', number[]>} tests
 */

/**
 * @typedef {object} Finding
 * @property {Pooled} title
 * @property {Pooled} summary
 * @property {Pooled} subject
 * @property {Pooled} signature
 * @property {Pooled} output
 * @property {number} warning
 * @property {number} test -1 for none.
 * @property {number} gang -1 for none.
 * @property {number} rank
 * @property {number} time
 * @property {Record<'rank'|'time'|'action', number[]>} then Its consequences.
 */

/**
 * @typedef {object} Run
 * @property {number} duration
 * @property {string[]} outcomes Their names.
 * @property {number[]} worstFirst
 * @property {Finding[]} findings
 * @property {Tests} tests
 * @property {Gang[]} gangs
 * @property {number} cut Whether long texts were cut to keep the page small.
 * @property {string[]} texts
 */

/** @type {Run} */
const run = JSON.parse(document.getElementById('data')?.textContent ?? '');

/** By outcome: 0 for the worst. */
const mildness = run.outcomes.map((_, outcome) => run.worstFirst.indexOf(outcome));

/** @type {Map<number, number[]>} */
const findingsOfTest = new Map();
run.findings.forEach(({test}, finding) => groupOf(findingsOfTest, test).push(finding));

/**
 * @template K, V
 * @param {Map<K, V[]>} groups
 * @param {K} key
 */
function groupOf(groups, key) {
  const group = groups.get(key) ?? [];
  groups.set(key, group);
  return group;
}

/** @param {number} test */
function testId(test) {
  return run.texts[run.tests.stem[test]] + run.tests.rest[test];
}

/** @param {number} outcome */
function outcomeWords(outcome) {
  return run.outcomes[outcome].replace('_', ' ');
}

/**
 * @param {number} time
 * @param {number} grain The least difference that must show.
 */
function timeWords(time, grain = time / 10) {
  const amount = (/** @type {number} */ part, /** @type {number} */ unit) =>
      Number((part / unit).toFixed(Math.max(0, Math.ceil(-Math.log10(Math.max(grain, 1) / unit)))));
  if (time < 1e6) return time === 0 ? '0' : `${amount(time, 1e3)} ms`;
  if (time < 120e6) return `${amount(time, 1e6)} s`;
  if (time < 7200e6 || grain < 60e6) {
    const seconds = Math.floor(time % 60e6 / Math.min(grain, 1e6)) * Math.min(grain, 1e6);
    return `${Math.floor(time / 60e6)} min` + (seconds ? ` ${amount(seconds, 1e6)} s` : '');
  }
  const minutes = Math.floor(time % 3600e6 / 60e6);
  return `${Math.floor(time / 3600e6)} h` + (minutes ? ` ${minutes} min` : '');
}
