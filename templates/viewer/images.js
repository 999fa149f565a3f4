// The images of one item: their layout, and the mouse. All tiles share the position, the zoom and the pan, and the
// two sides of a pair share each window too.
"use strict";

const Images = (() => {
  // The block's axes that run through, down and across the screen, and which way neighbouring tiles step.
  const PLANES = {
    SA: { axes: [0, 1, 2], step: 1 },
    VLA: { axes: [2, 1, 0], step: 1, mirrored: true },
    HLA: { axes: [1, 0, 2], step: -1 },
  };
  const LONG_AXIS_STEP_MM = 10;
  const chosenViews = {};
  let [sides, tiles, state, scale, hovered] = [null, [], null, null, null];

  const heart = () => Boolean(sides[0][0].polar);
  const views = () => (heart() ? [...Object.keys(PLANES), "Polar"] : sides[0].map((block) => block.name));
  const shape = () => sides[0][0].pixels.shape;
  const windowOf = (tile) => state.windows[heart() ? 0 : tile.number];

  // What shows alone, by its place in `views`, or -1. The choice lasts from case to case.
  function view() {
    const opening = sides.length === 2 && !heart() ? 0 : -1;
    return Math.min(chosenViews[sides.length] ?? opening, views().length - 1);
  }

  function contrastTiles(blocks) {
    const columns = sides.length === 2 && blocks.length < 3 ? 1 : Math.ceil(Math.sqrt(blocks.length));
    const all = blocks.map((block, number) => ({ block, number, view: number, plane: PLANES.SA, title: block.name }));
    return (view() < 0 ? all : [all[view()]]).map((tile, index) => {
      return { ...tile, offset: 0, labelled: true, area: [Math.floor(index / columns), index % columns, 1] };
    });
  }

  // Stress stands over rest in every row. A plan lists [view, tiles, row, column, span] for one scan.
  function heartTiles(blocks) {
    const both = blocks.length;
    const plans = {
      alone: [[0, 5, 0, 0], [1, 3, 1, 0], [2, 3, 2, 0], [3, 1, 1, 3, 2]],
      withRest: [[0, 6, 0, 0], [1, 3, 1, 0], [2, 3, 1, 3], [3, 1, 0, 6, 2]],
      paired: [[0, 3, 0, 0], [1, 1, 1, 0], [2, 1, 1, 1], [3, 1, 1, 2]],
    };
    const plan = view() >= 0 ? [[view(), 1, 0, 0]] : sides.length === 2 ? plans.paired : both > 1 ? plans.withRest : plans.alone;
    return plan.flatMap(([which, count, row, column, span = 1]) =>
      blocks.flatMap((block, number) =>
        Array.from({ length: count }, (_, index) => {
          const [name, plane] = [views()[which], PLANES[views()[which]]];
          const step = name === "SA" ? block.length / count : LONG_AXIS_STEP_MM / block.spacing[0];
          const offset = plane && Math.round((index - (count - 1) / 2) * step) * plane.step;
          const title = index ? "" : which && view() < 0 && sides.length === 2 ? name : `${name} ${block.name}`;
          const beside = view() >= 0 && sides.length === 1;
          const area = beside ? [0, number, 1] : [row * both + number * span, column + index, span];
          return { block, number, view: which, plane, offset, title, labelled: index === count >> 1, area };
        }),
      ),
    );
  }

  function arrange() {
    tiles = [];
    const panes = sides.map((blocks, side) => {
      const own = (heart() ? heartTiles : contrastTiles)(blocks);
      if (sides.length === 2) own[0].title = `${["Left", "Right"][side]}: ${own[0].title}`;
      tiles.push(...own);
      return make("div", { className: "side" }, ...own.map(frame));
    });
    hovered = tiles[0];
    byId("sides").replaceChildren(...panes);
    const buttons = ["All", ...views()].map((name, index) => {
      const button = make("button", { title: "C", onclick: () => choose(index - 1) }, name);
      button.setAttribute("aria-pressed", index - 1 === view());
      return button;
    });
    byId("views").replaceChildren(...(views().length > 1 ? buttons : []));
    draw();
  }

  function frame(tile) {
    const canvas = (tile.canvas = make("canvas"));
    let [travel, wheel] = [0, 0];
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      travel = 0;
    };
    canvas.onpointermove = (event) => {
      hovered = tile;
      if (!canvas.hasPointerCapture(event.pointerId)) return describe();
      if ((travel += Math.hypot(event.movementX, event.movementY)) > 3) drag(tile, event);
    };
    canvas.onclick = (event) => travel <= 3 && heart() && tile.plane && point(tile, event);
    canvas.ondblclick = () => choose(view() < 0 ? tile.view : -1);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onwheel = (event) => {
      event.preventDefault();
      hovered = tile;
      if (event.ctrlKey) return zoom(Math.exp(-clamp(event.deltaY, -20, 20) / 100));
      wheel += event.deltaMode ? 50 * event.deltaY : event.deltaY; // A touchpad sends many small steps.
      if (Math.abs(wheel) < 30) return;
      scroll(Math.sign(wheel));
      wheel = 0;
    };
    const [row, column, span] = tile.area;
    const node = make("div", { className: "tile" }, canvas);
    node.style.gridArea = `${row + 1} / ${column + 1} / span ${span} / span ${span}`;
    return node;
  }

  function drag(tile, { buttons, shiftKey, movementX, movementY }) {
    if (buttons === 1 && !shiftKey) {
      const range = windowOf(tile);
      const width = clamp((range[1] - range[0]) * Math.exp(movementX / 300), 10, 8 * STUDY.bright);
      const level = (range[0] + range[1]) / 2 + (movementY * width) / 400;
      range.splice(0, 2, level - width / 2, level + width / 2);
    } else if (tile.box) {
      state.pan = [state.pan[0] + movementX / tile.box[2], state.pan[1] + movementY / tile.box[3]];
    }
    draw();
  }

  function point({ plane, box: [left, top, width, height] }, { offsetX, offsetY }) {
    const across = (offsetX - left) / width;
    move(plane.axes[1], Math.floor(((offsetY - top) / height) * shape()[plane.axes[1]]));
    move(plane.axes[2], Math.floor((plane.mirrored ? 1 - across : across) * shape()[plane.axes[2]]));
  }

  const axis = () => hovered.plane?.axes[0] ?? 0;

  function move(along, index) {
    state.position[along] = clamp(index, 0, shape()[along] - 1);
    draw();
  }

  function draw() {
    for (const tile of tiles) {
      const [low, high] = windowOf(tile);
      const look = { low, high, scale, zoom: state.zoom, pan: state.pan };
      if (tile.plane) tile.box = Painting.slice(tile, state.position[tile.plane.axes[0]] + tile.offset, look);
      else Painting.polar(tile, look);
    }
    if (sides) describe();
  }

  function describe() {
    const [[low, high], index, count] = [windowOf(hovered), state.position[axis()], shape()[axis()]];
    const share = (value) => Math.round((100 * value) / STUDY.bright);
    const range = heart() ? `${share(low)} to ${share(high)}% of peak` : `W ${Math.round(high - low)} L ${Math.round((low + high) / 2)}`;
    byId("readout").textContent = `Slice ${index + 1}/${count} · ${range} · ${state.zoom.toFixed(1)}×`;
    Object.assign(byId("slice"), { max: count - 1, value: index });
    byId("colours").textContent = scale;
  }

  const whenShown = (action) => (...given) => sides && action(...given);
  const scroll = whenShown((steps) => move(axis(), state.position[axis()] + steps));
  const zoom = whenShown((factor) => {
    state.zoom = clamp(state.zoom * factor, 0.5, 16);
    draw();
  });
  const choose = (index) => {
    chosenViews[sides.length] = index;
    arrange();
  };
  const nextView = whenShown(() => choose(view() + 1 < views().length ? view() + 1 : -1));
  const reset = whenShown(() => {
    state = null;
    show(sides);
  });
  const nextScale = whenShown(() => {
    const names = [...(heart() ? ["Colour"] : []), "Grey", "Inverse"];
    scale = names[(names.indexOf(scale) + 1) % names.length];
    draw();
  });

  // The zoom and the colour scale last from case to case.
  function show(given) {
    sides = given;
    scale ??= heart() ? "Colour" : "Grey";
    const windows = sides[0].map(() => [...STUDY.window]);
    state = { position: shape().map((size) => size >> 1), windows, zoom: state?.zoom ?? (heart() ? 1.2 : 1), pan: [0, 0] };
    arrange();
  }

  function clear() {
    [sides, tiles] = [null, []];
    byId("sides").replaceChildren();
  }

  byId("slice").oninput = whenShown((event) => move(axis(), Number(event.target.value)));
  byId("colours").onclick = nextScale;
  byId("reset").onclick = reset;
  new ResizeObserver(draw).observe(byId("sides"));

  return { show, clear, scroll, zoom, nextView, nextScale, reset };
})();
