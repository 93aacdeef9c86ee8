import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { access, hasToken, setToken } from "./api/http.js";
import type { ClusterModel } from "./api/model.js";
import { usePoll } from "./api/poll.js";
import { Store, useStore } from "./api/store.js";
import { ConsolePage } from "./console/console-page.js";
import { JobPage } from "./job/job-page.js";
import { JobsPage } from "./pages/jobs-page.js";
import { SignInPage } from "./pages/sign-in-page.js";
import { TaskManagersPage } from "./pages/task-managers-page.js";
import { Notice } from "./ui/parts.js";

const SECTIONS = { jobs: "Jobs", "task-managers": "Task managers", sql: "SQL console" };

const hash = new Store(location.hash);
addEventListener("hashchange", () => hash.set(location.hash));

export function App(): VNode {
  const state = useStore(access);
  return state === "open" ? <Dashboard /> : <SignInPage wasRefused={state === "refused"} />;
}

function Dashboard(): VNode {
  const [, named, job = "", tab] = useStore(hash).split("/");
  const section = Object.hasOwn(SECTIONS, named) ? (named as keyof typeof SECTIONS) : "jobs";
  const { data: cluster, error } = usePoll<ClusterModel>("cluster");
  useEffect(() => void (document.title = `${SECTIONS[section]} · Weir`), [section]);

  function page(): VNode | undefined {
    if (cluster === undefined) return undefined;
    if (section === "sql") return <ConsolePage />;
    if (section === "task-managers") return <TaskManagersPage cluster={cluster} />;
    if (!/^\w+$/.test(job)) return <JobsPage cluster={cluster} />;
    return <JobPage key={job} id={job} tab={tab} knownError={error} />;
  }

  return (
    <>
      <header class="top">
        <a class="brand" href="#/jobs">
          <img src="dashboard/icon.svg" alt="" /> Weir
        </a>
        <nav class="tabs" aria-label="Sections">
          {Object.entries(SECTIONS).map(([key, title]) => (
            <a key={key} href={`#/${key}`} aria-current={key === section ? "page" : undefined}>
              {title}
            </a>
          ))}
        </nav>
        <small>{cluster && `Version ${cluster.version}`}</small>
        <a class="quiet" href="dashboard/licences.txt" target="_blank">
          Licences
        </a>
        {hasToken() && <button onClick={signOut}>Sign out</button>}
      </header>
      <main>
        {error && (
          <Notice tone="warning">
            {error} {cluster && "This page shows what it last said, and keeps asking."}
          </Notice>
        )}
        {page()}
      </main>
    </>
  );
}

/** Reloading also drops the console's text and results. */
function signOut(): void {
  addEventListener("pagehide", () => setToken(null));
  location.reload();
}
