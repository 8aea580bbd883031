// The map of samples, on a canvas. A click reports "turn:ID", and a drag the lasso's corners as "area:X,Y,X,Y…".
const CORNERS = 32;
const REACH = 9; // pixels

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".g-map");
  if (!root.firstElementChild) root.append(document.createElement("canvas"), document.createElement("span"));
  const [canvas, tip] = root.children;
  const pen = canvas.getContext("2d");
  const { intent, wrong, text, id, colours, names, ...places } = JSON.parse(data.points);
  const [x, y] = [places.x, places.y].map((thousandths) => thousandths.map((value) => value / 1000));
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", data.label);
  let lasso = null;
  let dots, width, height;

  const paint = () => {
    ({ clientWidth: width, clientHeight: height } = canvas);
    if (!width) return;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.strokeStyle = getComputedStyle(root).color;
    for (const ringed of [0, 1]) {
      pen.globalAlpha = ringed ? 0.9 : 0.55;
      x.forEach((across, at) => {
        if (wrong[at] !== ringed) return;
        const [left, top, size] = [across * width, y[at] * height, ringed ? 2.5 : 2];
        pen.fillStyle = colours[intent[at]];
        pen.fillRect(left - size, top - size, 2 * size, 2 * size);
        if (ringed) pen.strokeRect(left - size, top - size, 2 * size, 2 * size);
      });
    }
    dots = pen.getImageData(0, 0, canvas.width, canvas.height);
    outline(data.area);
  };
  const outline = (corners) => {
    pen.putImageData(dots, 0, 0);
    pen.beginPath();
    for (let at = 0; at < corners.length; at += 2) pen.lineTo(corners[at] * width, corners[at + 1] * height);
    pen.closePath();
    pen.fillStyle = "rgb(108 99 230 / 0.15)";
    pen.fill("evenodd");
    pen.stroke();
  };
  const nearest = ({ offsetX, offsetY }) => {
    let [best, least] = [-1, REACH];
    x.forEach((across, at) => {
      const distance = Math.hypot(across * width - offsetX, y[at] * height - offsetY) - 2 * wrong[at];
      if (distance < least) [best, least] = [at, distance];
    });
    return best;
  };

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    lasso = [];
    canvas.onpointermove(event);
  };
  canvas.onpointermove = (event) => {
    const at = lasso ? -1 : nearest(event);
    tip.textContent = at < 0 ? "" : `${text[at]} · ${names[intent[at]]}`;
    tip.style.cssText = `left:${Math.min(event.offsetX + 12, width - 220)}px;top:${event.offsetY + 14}px`;
    if (!lasso) return;
    lasso.push([event.offsetX / width, event.offsetY / height]);
    outline(lasso.flat());
  };
  canvas.onpointerleave = () => (tip.textContent = "");
  canvas.onpointerup = (event) => {
    if (!lasso) return;
    const [[fromX, fromY]] = lasso;
    const dragged = lasso.some(([toX, toY]) => Math.hypot((toX - fromX) * width, (toY - fromY) * height) > REACH);
    const corners = lasso.filter((_, at) => at % Math.ceil(lasso.length / CORNERS) === 0);
    lasso = null;
    const at = nearest(event);
    if (dragged && corners.length > 2) setTriggerValue("picked", `area:${corners.flat().map((v) => v.toFixed(3))}`);
    else if (at >= 0) setTriggerValue("picked", `turn:${id[at]}`);
    else outline(data.area);
  };

  root.watcher?.disconnect();
  root.watcher = new ResizeObserver(paint);
  root.watcher.observe(canvas);
  return () => root.watcher.disconnect();
}
