// One picture of the timeline. It costs one pass over the tests in sight, however many lanes show
// them.

const LANE_HEIGHT = 26;
const AXIS_HEIGHT = 26;
const LABEL_WIDTH = 112;
const RIGHT_MARGIN = 14;

/** Steps of the axis that people count in, in microseconds. */
const AXIS_STEPS = [
  ...[10, 100, 1e3, 1e4, 1e5, 1e6].flatMap(power => [power, 2 * power, 5 * power]),
  ...[10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400].map(seconds => seconds * 1e6),
];

/** @typedef {{left: number, width: number, outcome: number, test: number}} Patch */

class TimelineFrame {
  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {{start: number, end: number, width: number, height: number, scroll: number}} view
   * @param {Record<string, string>} colours By outcome, and by the names of base.css.
   */
  constructor(pen, view, colours) {
    this.pen = pen;
    this.view = view;
    this.colours = colours;
    this.scale = (view.width - LABEL_WIDTH - RIGHT_MARGIN) / (view.end - view.start);
    /** @type {Map<Gang, Patch[]>} */
    this.patches = new Map();
  }

  /** @param {number} time */
  x(time) {
    return LABEL_WIDTH + (time - this.view.start) * this.scale;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.view.start + (x - LABEL_WIDTH) / this.scale;
  }

  /** @param {number} y */
  laneAt(y) {
    return Math.floor((y - AXIS_HEIGHT + this.view.scroll) / LANE_HEIGHT);
  }

  /**
   * What a gang's tests look like. Those too narrow to see share a pixel, in which the worst wins.
   * @param {Gang} gang
   */
  patchesOf(gang) {
    if (this.patches.has(gang)) return groupOf(this.patches, gang);
    const patches = groupOf(this.patches, gang);
    /** @type {Map<number, Patch>} */
    const narrow = new Map();
    const {start, length, outcome: outcomes, test: tests} = gang.tests;
    for (let index = 0; index < tests.length && start[index] < this.view.end; ++index) {
      if (start[index] + length[index] < this.view.start) continue;
      const left = Math.max(LABEL_WIDTH, this.x(start[index]));
      const width = Math.min(this.view.width, this.x(start[index] + length[index])) - left;
      const [outcome, test] = [outcomes[index], tests[index]];
      const rival = narrow.get(Math.floor(left));
      if (width >= 3) {
        patches.push({left, width: width - 1, outcome, test});
      } else if (!rival || mildness[outcome] < mildness[rival.outcome]) {
        narrow.set(Math.floor(left), {left: Math.floor(left), width: 3, outcome, test});
      }
    }
    patches.push(...narrow.values());
    return patches.sort((a, b) => mildness[b.outcome] - mildness[a.outcome]);
  }

  /** @param {Lane[]} lanes */
  paint(lanes) {
    const {pen, view} = this;
    pen.font = '11.5px system-ui, sans-serif';
    pen.textBaseline = 'middle';
    const first = this.laneAt(AXIS_HEIGHT);
    const inSight = lanes.slice(first, this.laneAt(view.height) + 1);
    const topOf = (/** @type {number} */ offset) =>
        AXIS_HEIGHT + (first + offset) * LANE_HEIGHT - view.scroll;
    this.paintAxis();
    this.within(0, AXIS_HEIGHT, view.width, view.height, () => {
      inSight.forEach((lane, offset) => {
        if (lane.track !== (lanes[first + offset - 1] ?? lane).track) {
          this.fill('line', 0, topOf(offset), view.width, 1);
        }
        pen.fillStyle = this.colours[lane.marks.some(mark => !mark.action) ? 'text' : 'quiet'];
        pen.fillText(laneName(lane), 0, topOf(offset) + LANE_HEIGHT / 2, LABEL_WIDTH - 10);
        for (const bar of lane.bars) this.paintBar(bar, lane, topOf(offset));
        this.paintMoments(lane, topOf(offset));
      });
      inSight.forEach((lane, offset) => this.paintMarks(lane, topOf(offset) + LANE_HEIGHT / 2));
    });
  }

  paintAxis() {
    const {pen, view} = this;
    const step = AXIS_STEPS.find(step => step * this.scale >= 110) ?? view.end;
    for (let time = Math.ceil(view.start / step) * step; time <= view.end; time += step) {
      const [x, words] = [Math.floor(this.x(time)), timeWords(time, step)];
      this.fill('line', x, 4, 1, view.height);
      pen.fillStyle = this.colours.quiet;
      if (x + 5 + pen.measureText(words).width < view.width) pen.fillText(words, x + 5, 11);
    }
  }

  /**
   * @param {Bar} bar
   * @param {Lane} lane
   * @param {number} top
   */
  paintBar({gang, start, end, host}, lane, top) {
    const {view} = this;
    if (end < view.start || start > view.end) return;
    const left = Math.max(LABEL_WIDTH, this.x(start));
    this.fill('worker', left, top + 6, clamp(this.x(end) - left - 1, 1, view.width), 14);
    const idleUntil = lane.spawned ? end : gang.tests.start[0] ?? end;
    const words = lane.spawned ? host : `${host}, ${run.texts[gang.entry]}`;
    this.caption('quiet', words, left, this.x(idleUntil) - left, top);
    if (lane.spawned) return;
    for (const {left, width, outcome, test} of this.patchesOf(gang)) {
      this.fill(run.outcomes[outcome], left, top + 4, width, LANE_HEIGHT - 8);
      if (width > 3) this.caption('panel', testId(test).replace(/^[^[]*?::/, ''), left, width, top);
    }
  }

  /**
   * Writes on a bar as much of `text` as there is room for.
   * @param {string} colour
   * @param {string} text
   * @param {number} left
   * @param {number} width
   * @param {number} top
   */
  caption(colour, text, left, width, top) {
    if (width < 40) return;
    this.within(left, top, width - 6, LANE_HEIGHT, () => {
      this.pen.fillStyle = this.colours[colour];
      this.pen.fillText(text, left + 6, top + LANE_HEIGHT / 2 + 1);
    });
  }

  /**
   * A line across all ranks of a finding's gang, or of the run.
   * @param {Lane} lane
   * @param {number} top
   */
  paintMoments(lane, top) {
    for (const {time, warning, gang} of run.findings) {
      const isElsewhere = gang >= 0 && run.gangs[gang].track !== lane.track;
      if (isElsewhere || time < this.view.start || time > this.view.end) continue;
      this.fill(warning ? 'warn' : 'bad', Math.floor(this.x(time)), top, 1, LANE_HEIGHT);
    }
  }

  /**
   * A diamond for a root cause, over a ring for each consequence.
   * @param {Lane} lane
   * @param {number} y
   */
  paintMarks(lane, y) {
    const {pen, view} = this;
    for (const isCause of [false, true]) {
      const painted = new Set();
      for (const {time, action, finding} of lane.marks) {
        const x = Math.floor(this.x(time)) + 0.5;
        if (isCause !== !action || time < view.start || time > view.end || painted.has(x)) continue;
        painted.add(x);
        const {warning, time: since} = run.findings[finding];
        const tone = warning ? 'warn' : 'bad';
        pen.beginPath();
        if (isCause) {
          for (const [dx, dy] of [[0, -10], [10, 0], [0, 10], [-10, 0]]) pen.lineTo(x + dx, y + dy);
          pen.closePath();
        } else {
          const from = Math.max(LABEL_WIDTH, this.x(since));
          this.fill(tone, from, y - 1, x - from, 2);
          pen.arc(x, y, 5, 0, 2 * Math.PI);
        }
        pen.fillStyle = this.colours[isCause ? 'text' : 'panel'];
        pen.strokeStyle = this.colours[isCause ? 'panel' : tone];
        pen.lineWidth = 2;
        pen.fill();
        pen.stroke();
      }
    }
  }

  /**
   * @param {string} colour
   * @param {[number, number, number, number]} box
   */
  fill(colour, ...box) {
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillRect(...box);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   * @param {() => void} paint
   */
  within(x, y, width, height, paint) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(x, y, width, height);
    this.pen.clip();
    paint();
    this.pen.restore();
  }
}
