// Elements are made here alone, and text only ever goes in as text.

/**
 * Appends a new element to `parent`, and returns it.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 */
function add(parent, tag, classes = '', text = '') {
  const child = parent.appendChild(document.createElement(tag));
  if (classes) child.className = classes;
  child.textContent = text;
  return child;
}

/**
 * @param {Element} parent
 * @param {string} text
 * @param {(button: HTMLButtonElement) => void} action
 */
function addButton(parent, text, action, description = '') {
  const button = add(parent, 'button', '', text);
  if (description) button.title = button.ariaLabel = description;
  button.addEventListener('click', () => action(button));
  return button;
}

/**
 * @param {Element} parent
 * @param {string} text
 * @param {string} hash
 */
function addLink(parent, text, hash) {
  const link = add(parent, 'a', '', text);
  link.href = hash;
  return link;
}

/**
 * A button that copies the text of `source`, and leaves it selected.
 * @param {Element} parent
 * @param {Element} source
 */
function addCopyButton(parent, source) {
  const button = addButton(parent, 'Copy', () => {
    getSelection()?.selectAllChildren(source);
    // navigator.clipboard is missing on plain http, where CI servers often are.
    button.textContent = document.execCommand('copy') ? 'Copied' : 'Selected';
  });
  button.onblur = button.onpointerenter = () => button.textContent = 'Copy';
}

/**
 * Calls the action for a key that is pressed in `element` with no modifier but Shift.
 * @param {HTMLElement} element
 * @param {Record<string, (() => void)|undefined>} actions
 */
function onKeys(element, actions) {
  element.addEventListener('keydown', event => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target !== element && event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    action();
  });
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
