// Plotly, loaded when the first chart needs it.

import { failure, fill, h } from "./dom.js";

export const COLOURS = { main: "#17456e", bad: "#b3261e", warn: "#a15c00", good: "#1b6b3a", muted: "#6b7683" };

/** Plotly reads some markup in its labels, so every text of a user's must pass through this. */
export const inert = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

let library;
function plotly() {
  library ??= new Promise((resolve, reject) => {
    const onerror = () => {
      library = undefined;
      reject(new Error("The charts could not be loaded."));
    };
    document.head.append(h("script", { src: "static/plotly.js", onload: () => resolve(window.Plotly), onerror }));
  });
  return library;
}

/** `description` says in words what it shows. `ready(element, Plotly)` may add listeners. */
export function chart(description, traces, layout = {}, ready = () => {}) {
  const element = h("div", { class: "chart", role: "img", "aria-label": description, "aria-busy": "true" });
  const full = {
    height: 300,
    margin: { l: 50, r: 16, t: 16, b: 40 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 13 },
    colorway: Object.values(COLOURS),
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
    ...layout,
  };
  element.style.minHeight = `${full.height}px`;
  // A chart can only be laid out once it is on the page, and again whenever its width changes.
  let width = 0;
  const observer = new ResizeObserver(async () => {
    if (width && !element.isConnected) {
      observer.disconnect();
      return window.Plotly?.purge(element);
    }
    if (!element.clientWidth || element.clientWidth === width) return;
    const first = !width;
    width = element.clientWidth;
    try {
      const Plotly = await plotly();
      if (!first) return element.layout && Plotly.relayout(element, { width });
      await Plotly.newPlot(element, traces, { ...full, width }, { displayModeBar: false });
      ready(element, Plotly);
    } catch (error) {
      fill(element, failure(error));
    } finally {
      element.removeAttribute("aria-busy");
    }
  });
  observer.observe(element);
  return element;
}
