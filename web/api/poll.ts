import { useEffect, useState } from "preact/hooks";
import { delay, messageOf, request } from "./http.js";

const INTERVAL_MS = 1000;
const PATIENCE_MS = 20_000;

export interface Polled<T> {
  /** The last that came, even if later requests failed. */
  readonly data?: T;
  readonly error?: string;
}

/** Asks for one of the dashboard's routes again and again, one request at a time, while the tab is visible. */
export function usePoll<T>(route: string): Polled<T> {
  const [state, setState] = useState<Polled<T> & { route: string }>({ route });
  useEffect(() => {
    let isWanted = true;
    let data: T | undefined;
    async function refresh(): Promise<void> {
      let error: string | undefined;
      try {
        const signal = AbortSignal.timeout(PATIENCE_MS);
        data = await request<T>("GET", `dashboard/data/${route}`, undefined, { signal });
      } catch (failure) {
        error = messageOf(failure);
      }
      if (isWanted) setState({ route, data, error });
    }
    void (async () => {
      for (; isWanted; await delay(INTERVAL_MS)) if (data === undefined || !document.hidden) await refresh();
    })();
    return () => void (isWanted = false);
  }, [route]);
  return state.route === route ? state : {};
}
