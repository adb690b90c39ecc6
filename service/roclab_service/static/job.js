// The one job that the page has on the service. It is erased once another takes its place.
import { Problem, erase, post, read } from "./api.js";

const POLL_SECONDS = 0.3;
const PASSING = [0, 429, 502, 503, 504];
const MOST_RETRIES = 30;

let current = null;
let sending = Promise.resolve();

export function dropJob() {
  if (current?.path) erase(current.path);
  current = null;
}

/** Run a request as a job, telling `onJob` of each state until it ends or is dropped. */
export async function runJob(request, onJob) {
  dropJob();
  const run = (current = {});
  try {
    // An upload is never aborted, since its job would then stay behind under an unknown id.
    const upload = sending.then(() => run === current && post("/v1/jobs", request));
    sending = upload.catch(() => {});
    let job = await upload;
    if (!job) return;
    run.path = job.links.self;
    if (run !== current) await erase(run.path);
    while (run === current) {
      onJob(job);
      if (job.status === "succeeded") return;
      if (job.finished_at) throw new Problem(job.error ?? { detail: "The job was canceled." });
      job = await poll(run);
    }
  } catch (error) {
    if (run === current) throw error;
  }
}

async function poll(run) {
  for (let retries = 0; ; retries++) {
    try {
      return await read(`${run.path}?wait=${POLL_SECONDS}`);
    } catch (error) {
      if (run !== current || !PASSING.includes(error.status) || retries === MOST_RETRIES)
        throw error;
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }
}
