// The public API, with the key that the user signed in with. The key lasts as long as the tab.

const STORED_KEY = "railcast-key";

export const session = {
  get key() {
    return sessionStorage.getItem(STORED_KEY);
  },
  set key(key) {
    key ? sessionStorage.setItem(STORED_KEY, key) : sessionStorage.removeItem(STORED_KEY);
  },
};

export class Problem extends Error {
  constructor(detail, status) {
    super(detail);
    this.status = status;
  }
}

/** path("fleets", name, "logs"), with every part escaped. */
export const path = (...parts) => parts.map((part) => `/${encodeURIComponent(part)}`).join("");

/** Leaves out what is null or empty, and repeats the name for an array. */
export function queryOf(query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const text = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
  return text && `?${text}`;
}

async function send(method, where, { query, body, accept = "application/json" } = {}) {
  const isFile = body instanceof Blob;
  const isForm = body instanceof FormData;
  let response;
  try {
    response = await fetch(`v1${where}${queryOf(query)}`, {
      method,
      headers: {
        authorization: `Bearer ${session.key}`,
        accept,
        // A form's type holds its boundary, which only the browser knows.
        ...(!isForm && { "content-type": isFile ? "application/octet-stream" : "application/json" }),
      },
      body: isFile || isForm || body === undefined ? body : JSON.stringify(body),
    });
  } catch {
    throw new Problem("Railcast does not answer. Check that it is running, and try again.");
  }
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: `Railcast answered ${response.status}.` }));
  throw new Problem(problem.detail, response.status);
}

/** `body` is JSON, a File, or FormData with several. */
export async function request(method, where, options) {
  const response = await send(method, where, options);
  return response.status === 204 ? null : response.json();
}

export const get = (where, query) => request("GET", where, { query });

/** Every item of a list, or with `limit` its first ones. The array's `about` holds the rest of the answer. */
export async function list(where, { limit, ...query } = {}) {
  const items = [];
  let page = { next: null };
  do {
    page = await get(where, { ...query, limit: limit ?? 10000, cursor: page.next });
    items.push(...page.items);
  } while (page.next && !limit);
  return Object.assign(items, { about: page });
}

/** The job's result. `watch` is told the job whenever it may have moved on. */
export async function finished(job, watch = () => {}) {
  while (["queued", "running"].includes(job.state)) {
    watch(job);
    job = await get(path("jobs", job.id), { wait: 0.5 });
  }
  if (job.state !== "succeeded") throw new Problem(job.error?.detail ?? "The job was cancelled.", job.error?.status);
  return job.result;
}

/** Saves a whole list as the server's CSV, in which a formula stays text. */
export async function download(where, query, filename) {
  const file = await (await send("GET", where, { query, accept: "text/csv" })).blob();
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: filename });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
