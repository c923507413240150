// Lays out the gangs in lanes. A track holds gangs that follow each other, and has a lane for each
// of their ranks; below those come the ranks that tests started.

/** @typedef {{gang: Gang, start: number, end: number, host: string}} Bar */

/**
 * A finding, or one of its consequences.
 * @typedef {{finding: number, time: number, rank: number, action: string|null}} Mark
 */

/**
 * @typedef {object} Lane
 * @property {number} track
 * @property {boolean} spawned
 * @property {number} first Its ranks.
 * @property {number} last
 * @property {Bar[]} bars
 * @property {Mark[]} marks
 */

/** With more ranks than this in a track, neighbours that caused nothing can share a lane. */
const MOST_UNFOLDED_RANKS = 16;

/**
 * @param {Gang} gang
 * @param {boolean} spawned
 */
function laneFamily(gang, spawned) {
  return 2 * gang.track + Number(spawned);
}

/**
 * The marks of each family of lanes.
 * @return {Map<number, Mark[]>}
 */
function marksByFamily() {
  const marks = new Map();
  run.findings.forEach(({gang: position, rank, time, then}, finding) => {
    const gang = run.gangs[position];
    if (!gang) return;
    const {ranks} = gang;
    const spawned = new Set(ranks.rank.filter(
        (_, index) =>
            ranks.spawned[index] && ranks.start[index] <= time && time <= ranks.end[index]));
    const put = (/** @type {Mark} */ mark) =>
        groupOf(marks, laneFamily(gang, spawned.has(mark.rank))).push(mark);
    then.rank.forEach((rank, index) => {
      put({finding, rank, time: then.time[index], action: run.texts[then.action[index]]});
    });
    put({finding, rank, time, action: null});
  });
  return marks;
}

/**
 * @param {boolean} folded
 * @return {Lane[]}
 */
function layOutLanes(folded) {
  /** @type {Map<number, {rank: number, bar: Bar}[]>} */
  const families = new Map();
  for (const gang of run.gangs) {
    const {rank, start, end, host, spawned} = gang.ranks;
    rank.forEach((rank, index) => {
      const bar = {gang, start: start[index], end: end[index], host: run.texts[host[index]]};
      groupOf(families, laneFamily(gang, Boolean(spawned[index]))).push({rank, bar});
    });
  }
  const marks = marksByFamily();
  return [...families]
      .sort(([a], [b]) => a - b)
      .flatMap(([family, spans]) => lanesOfFamily(family, spans, marks.get(family) ?? [], folded));
}

/**
 * @param {number} family
 * @param {{rank: number, bar: Bar}[]} spans
 * @param {Mark[]} marks
 * @param {boolean} folded
 */
function lanesOfFamily(family, spans, marks, folded) {
  const ranks = [...new Set([...spans, ...marks].map(({rank}) => rank))].sort((a, b) => a - b);
  const causes = new Set(marks.filter(mark => mark.action === null).map(mark => mark.rank));
  const shares = (/** @type {number} */ rank) =>
      folded && ranks.length > MOST_UNFOLDED_RANKS && !causes.has(rank);
  /** @type {Lane[]} */
  const lanes = [];
  /** @type {Map<number, Lane>} */
  const laneOf = new Map();
  for (const rank of ranks) {
    if (!laneOf.has(rank - 1) || !shares(rank) || !shares(rank - 1)) {
      const spawned = family % 2 === 1;
      lanes.push({track: family >> 1, spawned, first: rank, last: rank, bars: [], marks: []});
    }
    lanes[lanes.length - 1].last = rank;
    laneOf.set(rank, lanes[lanes.length - 1]);
  }
  for (const {rank, bar} of spans) {
    const {bars, first, last} = /** @type {Lane} */ (laneOf.get(rank));
    const shared = bars[bars.length - 1];
    if (first === last || shared?.gang !== bar.gang) {
      bars.push(bar);
    } else {
      shared.end = Math.max(shared.end, bar.end);
      if (shared.host !== bar.host) shared.host = 'several hosts';
    }
  }
  for (const mark of marks) laneOf.get(mark.rank)?.marks.push(mark);
  return lanes;
}

/** @param {Lane} lane */
function laneName({first, last, spawned}) {
  if (first < 0) return 'any rank';
  return (spawned ? '↳ ' : '') + (first === last ? `rank ${first}` : `ranks ${first}-${last}`);
}
