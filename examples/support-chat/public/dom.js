/** A string among the children becomes a text node, so nothing that a person or a model wrote is read as HTML. */
export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** The HTTP status, or 0 if no answer came. */
export function post(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return fetch(path, request).then(
    (response) => response.status,
    () => 0,
  );
}
