// What several cards of a page need, asked for once.

import { get, list, path } from "../../api.js";
import { addDays } from "./days.js";

export class Facts {
  #asked = new Map();

  /** With `train`, the predictions are that train's alone. */
  constructor(fleet, train) {
    Object.assign(this, { fleet, train });
  }

  path = (...parts) => path("fleets", this.fleet, ...parts);
  latest = () => this.#once("predictions", list, { train: this.train });
  quality = () => this.#once("quality", get);
  types = () => this.#once("failure-types", list);
  register = () => this.#once("trains", list);
  monitors = () => this.#once("monitors", list);

  /** The predictions tell it far sooner than the quality report, which reads the whole fleet. */
  async lastDay() {
    const scored = (await this.latest()).find((one) => one.data_age_days != null);
    if (scored) return addDays(scored.day, scored.data_age_days);
    const recorded = (await this.quality()).coverage.filter(({ kind }) => ["logs", "telemetry"].includes(kind));
    return recorded.map((one) => one.last_day).filter(Boolean).sort().at(-1);
  }

  /** Every train that any record names. */
  async trains() {
    const [quality, register] = await Promise.all([this.quality(), this.register()]);
    const named = [...quality.trains, ...register].map((one) => one.train);
    return [...new Set([...named, ...quality.trains_without_logs])].sort();
  }

  #once(name, ask, query) {
    const forget = (error) => {
      this.#asked.delete(name);
      throw error;
    };
    if (!this.#asked.has(name)) this.#asked.set(name, ask(this.path(name), query).catch(forget));
    return this.#asked.get(name);
  }
}
