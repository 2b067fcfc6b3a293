// Builds elements. A string always becomes a text node, so no id can ever be read as markup.

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

/** Sets attributes; null and false remove one. Writing an unchanged value would cost a repaint. */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === false) element.removeAttribute(name);
    else if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
  return element;
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function fill(element, attributes, children) {
  set(element, attributes).append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

/** Gives an element the colour of a community. The golden angle keeps successive ids far apart. */
export function tint(element, community) {
  element.style.setProperty("--hue", Math.round((community * 137.508 + 110) % 360));
  return element;
}

/**
 * Makes `parent` hold these children, keeping the elements that are already in place, so that a
 * refresh takes away neither the keyboard's focus nor a selection nor a click that is under way.
 */
export function patch(parent, children) {
  children.forEach((wanted, i) => {
    const present = parent.childNodes[i];
    if (!present) parent.append(wanted);
    else if (present.nodeName !== wanted.nodeName) present.replaceWith(wanted);
    else if (present.nodeType === Node.TEXT_NODE) setText(present, wanted.data);
    else if (!present.isEqualNode(wanted)) patchElement(present, wanted);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function patchElement(present, wanted) {
  for (const name of new Set([...present.getAttributeNames(), ...wanted.getAttributeNames()])) {
    // The Content-Security-Policy refuses a style that is set as an attribute.
    if (name === "style") present.style.cssText = wanted.style.cssText;
    else set(present, { [name]: wanted.getAttribute(name) });
  }
  patch(present, [...wanted.childNodes]);
}
