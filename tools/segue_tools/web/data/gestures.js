const TAP_PIXELS = { mouse: 4, touch: 10, pen: 10 }; // a press that strays further is a drag
const WHEEL_PIXELS = [1, 30, 600]; // by a wheel event's deltaMode: pixels, lines, pages

// Turns the mouse, fingers and the wheel on `node` into the calls of `on`. Points are [x, y] from its corner.
//   hover(point)                        a mouse moves, or leaves with no point
//   tap(point, pointerType)
//   drag(start, from, to, button)       one finger or the mouse; then drop(), or cancel() if it became something else
//   zoom(start, from, to, factor)       what lay at `from` is to lie at `to`, and be `factor` times as large
function watchGestures(node, on) {
  const pointers = new Map(); // by id: where each is
  let press = null; // { start, button, kind: "tap", "drag" or "pinch" }

  const pointOf = ({ clientX, clientY }) => {
    const { left, top } = node.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  const fingers = () => {
    const [a, b] = pointers.values();
    return { middle: [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2], spread: Math.max(apart(a, b), 1) };
  };

  node.onpointerdown = (event) => {
    node.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    on.hover();
    on.cancel();
    if (pointers.size === 1) press = { start: pointOf(event), button: event.button, kind: "tap" };
    else press = { start: fingers().middle, kind: "pinch" };
  };
  node.onpointermove = (event) => {
    const [from, to] = [pointers.get(event.pointerId), pointOf(event)];
    if (!from) return event.pointerType === "touch" || on.hover(to);
    if (press.kind === "tap" && apart(press.start, to) < TAP_PIXELS[event.pointerType]) return;
    if (press.kind === "tap") press.kind = "drag";
    const before = pointers.size > 1 && fingers();
    pointers.set(event.pointerId, to);
    if (before) on.zoom(press.start, before.middle, fingers().middle, fingers().spread / before.spread);
    else if (press.kind === "drag") on.drag(press.start, from, to, press.button);
  };
  node.onpointerup = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    if (press.kind === "drag") on.drop();
    if (press.kind === "tap" && !press.button) on.tap(press.start, event.pointerType);
  };
  node.onpointercancel = (event) => pointers.delete(event.pointerId) && on.cancel();
  node.onpointerleave = () => on.hover();
  node.oncontextmenu = (event) => event.preventDefault(); // the right button moves the map
  const wheel = (event) => {
    event.preventDefault();
    const point = pointOf(event);
    const pixels = event.deltaY * WHEEL_PIXELS[event.deltaMode] * (event.ctrlKey ? 5 : 1); // a trackpad's pinch sets Ctrl
    on.zoom(point, point, point, 2 ** (-Math.max(-200, Math.min(200, pixels)) / 400));
  };
  node.addEventListener("wheel", wheel, { passive: false });
}

const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
