// Builds elements and updates the page. Strings only ever become text nodes.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | false>} Attributes */

/**
 * @param {Element} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @param {string} selector A tag and its classes, as in `p.note`.
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function html(selector, attributes, ...children) {
  const [tag = "", ...classes] = selector.split(".").filter(Boolean);
  const named = { class: classes.length > 0 && classes.join(" "), ...attributes };
  return fill(document.createElement(tag), named, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Makes the children of `parent` equal to `children`. Nodes that can stay do, and with them the
 * focus, a selection and scroll positions.
 * @param {Element} parent
 * @param {...Child} children
 */
export function show(parent, ...children) {
  patchChildren(parent, fill(document.createElement("div"), {}, children));
}

/**
 * @param {Element} shown
 * @param {Element} wanted
 */
function patchChildren(shown, wanted) {
  const nodes = [...wanted.childNodes];
  nodes.forEach((node, at) => {
    const old = shown.childNodes[at];
    if (!old) shown.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (old instanceof Element && node instanceof Element) patchElement(old, node);
    else if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  });
  while (shown.childNodes.length > nodes.length) shown.lastChild?.remove();
}

/**
 * @param {Element} shown
 * @param {Element} wanted
 */
function patchElement(shown, wanted) {
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  patchChildren(shown, wanted);
}
