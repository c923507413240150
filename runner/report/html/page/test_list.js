// Every test in a list that can be searched, filtered and sorted. Only the rows in sight exist.

const ROW_HEIGHT = 28;
const ROWS_IN_SIGHT = 18;

/** @type {Record<string, (a: number, b: number) => number>} */
const TEST_ORDERS = {
  'Worst first': (a, b) => mildness[run.tests.outcome[a]] - mildness[run.tests.outcome[b]],
  'Slowest first': (a, b) => run.tests.duration[b] - run.tests.duration[a],
  'As collected': (a, b) => a - b,
};

class TestList {
  /** @param {HTMLElement} section */
  constructor(section) {
    /** @type {number[]} The tests that pass the search and the filters, in order. */
    this.shown = [];
    this.selected = -1;
    /** @type {TestSearch|null} Made for the first search. */
    this.index = null;
    /** @type {Set<number>} None for all. */
    this.outcomes = new Set();
    this.section = section;

    const panel = add(section, 'div', 'panel');
    const tools = add(panel, 'div', 'tools');
    this.search = add(tools, 'input');
    this.search.type = 'search';
    this.search.placeholder = this.search.ariaLabel = 'Search names, messages and output';
    this.search.addEventListener('input', () => this.refresh());
    this.filters = this.addFilters(tools);
    this.order = add(tools, 'select');
    this.order.ariaLabel = 'Order';
    for (const name of Object.keys(TEST_ORDERS)) add(this.order, 'option', '', name);
    this.order.addEventListener('change', () => this.refresh());

    const split = add(panel, 'div', 'split');
    this.scroller = add(split, 'div', 'rows');
    this.scroller.tabIndex = 0;
    this.scroller.setAttribute('role', 'listbox');
    this.scroller.ariaLabel = 'Tests';
    this.scroller.style.maxHeight = `${ROW_HEIGHT * ROWS_IN_SIGHT}px`;
    this.scroller.addEventListener('scroll', () => this.draw());
    this.rows = add(this.scroller, 'div');
    this.detail = add(split, 'div', 'detail');
    this.status = add(panel, 'p', 'quiet hint');
    this.status.setAttribute('role', 'status');
    this.listenToKeys();
    this.refresh();
  }

  /** @param {Element} tools */
  addFilters(tools) {
    const counts = run.outcomes.map(() => 0);
    for (const outcome of run.tests.outcome) ++counts[outcome];
    return run.worstFirst.filter(outcome => counts[outcome]).map(outcome => {
      const button = addButton(tools, `${counts[outcome]} ${outcomeWords(outcome)}`, () => {
        if (!this.outcomes.delete(outcome)) this.outcomes.add(outcome);
        this.refresh();
      });
      button.className = `outcome ${run.outcomes[outcome]}`;
      return {outcome, button};
    });
  }

  listenToKeys() {
    const by = (/** @type {number} */ rows) => () => {
      const row = clamp(this.shown.indexOf(this.selected) + rows, 0, this.shown.length - 1);
      if (this.shown.length > 0) this.choose(this.shown[row]);
    };
    onKeys(this.scroller, {
      ArrowDown: by(1),
      ArrowUp: by(-1),
      PageDown: by(ROWS_IN_SIGHT),
      PageUp: by(-ROWS_IN_SIGHT),
      Home: by(-Infinity),
      End: by(Infinity),
    });
    const enter = () => {
      this.scroller.focus();
      by(-Infinity)();
    };
    onKeys(this.search, {ArrowDown: enter, Enter: enter});
  }

  refresh() {
    const {outcome} = run.tests;
    let tests = [...outcome.keys()];
    if (this.outcomes.size > 0) tests = tests.filter(test => this.outcomes.has(outcome[test]));
    for (const word of wordsOf(this.search.value)) {
      this.index = this.index ?? new TestSearch();
      tests = this.index.narrow(tests, word);
    }
    this.shown = tests.sort(TEST_ORDERS[this.order.value]);
    for (const {outcome, button} of this.filters) {
      button.ariaPressed = String(this.outcomes.has(outcome));
    }
    this.status.textContent = `${tests.length} of ${outcome.length} shown` +
        (run.cut ? '. Some long texts are cut here; report.json has them whole.' : '');
    this.rows.style.height = `${tests.length * ROW_HEIGHT}px`;
    this.scroller.scrollTop = 0;
    this.select(tests.includes(this.selected) ? this.selected : -1);
  }

  draw() {
    const words = wordsOf(this.search.value);
    const first = Math.max(0, Math.floor(this.scroller.scrollTop / ROW_HEIGHT) - ROWS_IN_SIGHT);
    this.rows.replaceChildren();
    this.rows.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.shown.slice(first, first + 3 * ROWS_IN_SIGHT).forEach((test, offset) => {
      const {outcome, message, duration} = run.tests;
      const row = add(this.rows, 'div', 'row');
      row.id = `row-${test}`;
      row.style.height = `${ROW_HEIGHT}px`;
      row.setAttribute('role', 'option');
      row.ariaSelected = String(test === this.selected);
      row.ariaPosInSet = String(first + offset + 1);
      row.ariaSetSize = String(this.shown.length);
      row.addEventListener('click', () => this.choose(test));
      add(row, 'span', `outcome ${run.outcomes[outcome[test]]}`, outcomeWords(outcome[test]));
      addMarked(add(row, 'code'), testId(test), words);
      const gist = this.index?.excerpt(test, words) || run.texts[message[test]].slice(0, 200);
      addMarked(add(row, 'span', 'gist quiet'), gist, words);
      add(row, 'span', 'quiet', duration[test] ? timeWords(duration[test]) : '');
    });
  }

  /** @param {number} test -1 for none. */
  select(test) {
    this.selected = test;
    this.detail.hidden = test < 0;
    this.scroller.setAttribute('aria-activedescendant', test < 0 ? '' : `row-${test}`);
    if (test >= 0) {
      showTestDetail(this.detail, test, wordsOf(this.search.value));
      const top = this.shown.indexOf(test) * ROW_HEIGHT;
      this.scroller.scrollTop =
          clamp(this.scroller.scrollTop, top - (ROWS_IN_SIGHT - 1) * ROW_HEIGHT, top);
    }
    this.draw();
  }

  /** @param {number} test */
  choose(test) {
    this.select(test);
    history.replaceState(null, '', testHash(test));
  }

  /**
   * Brings a test into sight, whatever was searched for.
   * @param {number} test -1 does nothing.
   */
  reveal(test) {
    if (test < 0) return;
    if (!this.shown.includes(test)) {
      this.search.value = '';
      this.outcomes.clear();
      this.refresh();
    }
    this.select(test);
    this.section.scrollIntoView();
    this.scroller.focus({preventScroll: true});
  }
}
