// A request as a job on the service, from its submission until it is erased.
import { Problem, call, read, upload } from "./api.js";
import { Result } from "./results/result.js";
import { changed } from "./updates.js";

const SETTLE_MILLISECONDS = 200;
const POLL_SECONDS = 0.7;

const looseEnds = new Set();

/** Whether the service may hold data that the page could not erase if it were closed now. */
export const hasLooseEnds = () => looseEnds.size > 0;

function tracked(promise) {
  looseEnds.add(promise);
  return promise.finally(() => looseEnds.delete(promise));
}

export class Job {
  state = null; // as the service last told it
  result = null; // that of the quick figures, and then the whole
  problem = null;
  #isDropped = false;

  constructor(request) {
    this.request = request;
    this.resume();
  }

  get isDone() {
    return this.state?.status === "succeeded";
  }

  /** Carry on from wherever the job stands. `ended` settles when there is no more to wait for. */
  resume() {
    this.problem = null;
    this.ended = this.#follow().catch((problem) => {
      if (problem.status === 404) this.state = null; // it has expired
      this.problem = problem;
    });
    this.ended.then(changed);
  }

  /** The erasure goes through even as the page closes, and waits for a lost network to return. */
  drop() {
    this.#isDropped = true;
    this.result?.close();
    if (!this.state) return;
    tracked(call(this.state.links.self, { method: "DELETE", keepalive: true })).catch(() => {});
  }

  async #follow() {
    const isWanted = () => !this.#isDropped;
    if (!this.state) await this.#submit();
    while (isWanted() && !this.state.finished_at) {
      this.state = await read(`${this.state.links.self}?wait=${POLL_SECONDS}`, { isWanted });
      changed();
      if (!this.state.finished_at && this.state.result && !this.result) {
        await this.#show({ isProvisional: true }).catch(() => {});
      }
    }
    if (!isWanted()) return;
    if (this.isDone) return this.#show({ isProvisional: false });
    const { error, links } = this.state;
    this.state = null;
    await tracked(call(links.self, { method: "DELETE" })).catch(() => {});
    throw new Problem(error ?? { detail: "The job was canceled." });
  }

  async #submit() {
    await new Promise((resume) => setTimeout(resume, SETTLE_MILLISECONDS));
    await Promise.allSettled(looseEnds);
    if (this.#isDropped) return;
    // Once sent, it is repeated until it is answered, because only its id can erase it. The key
    // makes each repeat the same job.
    const headers = { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const { spec, files } = this.request;
    this.state = await tracked(read("/v1/jobs", { ...upload(spec, files), headers }));
    if (this.#isDropped) this.drop();
  }

  async #show({ isProvisional }) {
    const result = new Result(this.state.links.self, isProvisional, () => !this.#isDropped);
    await result.load();
    this.result?.close();
    this.result = result;
    changed();
  }
}
