// The timeline's controls: zooming, panning and scrolling, by pointer and by key.

const LANES_IN_SIGHT = 18;
const SHORTEST_VIEW = 200;

class TimelineView {
  /** @param {HTMLElement} section */
  constructor(section) {
    this.section = section;
    this.whole = Math.max(run.duration, SHORTEST_VIEW);
    this.start = 0;
    this.end = this.whole;
    this.lanes = layOutLanes(true);
    /** @type {TimelineFrame|null} */
    this.frame = null;

    const panel = add(section, 'div', 'panel');
    this.addTools(add(panel, 'div', 'tools'));
    this.scroller = add(panel, 'div', 'lanes');
    this.scroller.tabIndex = 0;
    this.scroller.setAttribute('role', 'group');
    this.scroller.ariaLabel = 'The tests and deaths of each rank over time';
    this.sheet = add(this.scroller, 'div');
    this.canvas = add(this.sheet, 'canvas');
    this.hint = add(panel, 'div', 'tooltip');
    this.hint.hidden = true;
    this.status = add(panel, 'p', 'quiet hint');

    this.listenToPointer();
    onKeys(this.scroller, {
      '+': () => this.zoom(0.5),
      '=': () => this.zoom(0.5),
      '-': () => this.zoom(2),
      '0': () => this.show(0, this.whole),
      'ArrowLeft': () => this.pan(-0.2 * (this.end - this.start)),
      'ArrowRight': () => this.pan(0.2 * (this.end - this.start)),
    });
    this.scroller.addEventListener('scroll', () => this.paint());
    this.paint();
    new ResizeObserver(() => this.paint()).observe(this.scroller);
    if (run.findings.length > 0) this.scrollTo(run.findings[0]);
  }

  /** @param {Element} tools */
  addTools(tools) {
    const legend = add(tools, 'ul', 'legend');
    add(legend, 'li', 'worker', 'process');
    for (const outcome of run.worstFirst) {
      if (!run.gangs.some(gang => gang.tests.outcome.includes(outcome))) continue;
      const words = run.outcomes[outcome] === 'not_run' ? 'unfinished' : outcomeWords(outcome);
      add(legend, 'li', run.outcomes[outcome], words);
    }
    if (run.findings.length > 0) add(legend, 'li', 'cause', 'root cause');
    if (run.findings.some(({then}) => then.rank.length)) add(legend, 'li', 'effect', 'consequence');
    if (this.lanes.some(({first, last}) => first !== last)) {
      addButton(tools, 'Every rank', button => {
        const folded = button.ariaPressed === 'true';
        button.ariaPressed = String(!folded);
        this.lanes = layOutLanes(folded);
        this.paint();
        if (run.findings.length > 0) this.scrollTo(run.findings[0]);
      }).ariaPressed = 'false';
    }
    addButton(tools, '+', () => this.zoom(0.5), 'Zoom in');
    addButton(tools, '−', () => this.zoom(2), 'Zoom out');
    addButton(tools, 'Whole run', () => this.show(0, this.whole));
  }

  listenToPointer() {
    const {canvas} = this;
    let travelled = 0;
    let lastX = 0;
    const under = (/** @type {MouseEvent} */ {offsetX, offsetY}) => {
      const lane = this.frame && offsetY > AXIS_HEIGHT && this.lanes[this.frame.laneAt(offsetY)];
      return this.frame && lane ? hintAt(this.frame, lane, offsetX) : null;
    };
    canvas.addEventListener('pointerdown', event => {
      [travelled, lastX] = [0, event.clientX];
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointermove', event => {
      if (!event.buttons || !this.frame) return this.showHint(under(event), event);
      travelled += Math.abs(lastX - event.clientX);
      this.pan((lastX - event.clientX) / this.frame.scale);
      lastX = event.clientX;
    });
    canvas.addEventListener('pointerleave', () => this.hint.hidden = true);
    canvas.addEventListener('click', event => {
      const hash = travelled < 4 && under(event)?.hash;
      if (!hash) return;
      const link = addLink(this.hint, '', hash());
      link.click();
      link.remove();
    });
    canvas.addEventListener('wheel', event => {
      const zooms = event.ctrlKey || event.metaKey;
      if (!this.frame || (!zooms && Math.abs(event.deltaX) <= Math.abs(event.deltaY))) return;
      event.preventDefault();
      if (!zooms) return this.pan(event.deltaX / this.frame.scale);
      this.zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), this.frame.timeAt(event.offsetX));
    }, {passive: false});
  }

  /**
   * @param {ReturnType<hintAt>} found
   * @param {MouseEvent} event
   */
  showHint(found, {clientX, clientY}) {
    const {hint} = this;
    hint.hidden = !found;
    this.canvas.style.cursor = found?.hash ? 'pointer' : '';
    hint.replaceChildren();
    for (const line of found?.lines ?? []) add(hint, 'div', '', line);
    const room = document.documentElement.clientWidth - hint.offsetWidth - 8;
    const below = clientY + 18 + hint.offsetHeight < innerHeight;
    hint.style.left = `${clamp(clientX + 12, 0, room)}px`;
    hint.style.top = `${below ? clientY + 18 : clientY - 12 - hint.offsetHeight}px`;
  }

  /**
   * @param {number} start
   * @param {number} length
   */
  show(start, length) {
    length = clamp(length, SHORTEST_VIEW, this.whole);
    this.start = clamp(start, 0, this.whole - length);
    this.end = this.start + length;
    this.paint();
  }

  /** @param {number} by */
  pan(by) {
    this.show(this.start + by, this.end - this.start);
  }

  /**
   * @param {number} factor
   * @param {number} around By default a finding that is in sight, or else the middle.
   */
  zoom(factor, around = this.findingInSight()?.time ?? (this.start + this.end) / 2) {
    factor = Math.max(factor, SHORTEST_VIEW / (this.end - this.start));
    this.show(around - (around - this.start) * factor, (this.end - this.start) * factor);
  }

  findingInSight() {
    return run.findings.find(({time}) => this.start <= time && time <= this.end);
  }

  /** @param {Finding} finding */
  scrollTo(finding) {
    const lane = this.lanes.findIndex(
        ({marks}) => marks.some(mark => !mark.action && run.findings[mark.finding] === finding));
    this.scroller.scrollTop = (lane - LANES_IN_SIGHT / 2) * LANE_HEIGHT;
  }

  /**
   * Zooms in on a finding with its test and its consequences.
   * @param {Finding} finding
   */
  reveal(finding) {
    const tests = run.gangs[finding.gang]?.tests;
    const start = tests?.start[tests.test.indexOf(finding.test)] ?? finding.time - 1e6;
    const length = finding.then.time.reduce((a, b) => Math.max(a, b), finding.time) - start;
    this.show(start - length / 4, 1.5 * length);
    this.scrollTo(finding);
    this.section.scrollIntoView();
    this.scroller.focus({preventScroll: true});
  }

  // Only a real property resolves a colour that depends on the theme.
  colours() {
    const names = [...run.outcomes, 'text', 'quiet', 'line', 'panel', 'worker', 'bad', 'warn'];
    return Object.fromEntries(names.map(name => {
      this.canvas.style.color = `var(--${name})`;
      return [name, getComputedStyle(this.canvas).color];
    }));
  }

  paint() {
    const {canvas, scroller, start, end} = this;
    const height = AXIS_HEIGHT + Math.min(this.lanes.length, LANES_IN_SIGHT) * LANE_HEIGHT;
    scroller.style.height = canvas.style.height = `${height}px`;
    this.sheet.style.height = `${AXIS_HEIGHT + this.lanes.length * LANE_HEIGHT}px`;
    const view = {start, end, height, width: scroller.clientWidth, scroll: scroller.scrollTop};
    canvas.width = view.width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext('2d');
    if (!pen) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.frame = new TimelineFrame(pen, view, this.colours());
    this.frame.paint(this.lanes);
    this.hint.hidden = true;
    const [from, to] = [start, end].map(time => timeWords(time, (end - start) / 20));
    const lanes = `${this.lanes.length} lane${this.lanes.length === 1 ? '' : 's'}`;
    this.status.textContent = `${lanes}, ${from} to ${to}. Drag to move; Ctrl and the wheel zoom.`;
  }
}
