import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { setToken } from "../api/http.js";
import { Notice } from "../ui/parts.js";

export function SignInPage({ wasRefused }: { wasRefused: boolean }): VNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current!.focus(), []);

  function submit(event: Event): void {
    event.preventDefault();
    setToken(input.current!.value.trim());
  }

  return (
    <form class="card sign-in" onSubmit={submit}>
      <h1 class="brand">
        <img src="dashboard/icon.svg" alt="" /> Weir
      </h1>
      <p>
        This job manager needs its token, which is in its <code>WEIR_TOKEN</code> or <code>security.token-file</code>.
        It is kept until you close this tab.
      </p>
      <label>
        Token
        <input ref={input} type="password" required pattern="\s*[!-~]+\s*" title="ASCII, without spaces" />
      </label>
      {wasRefused && <Notice tone="bad">The job manager refused the token.</Notice>}
      <button class="primary">Sign in</button>
    </form>
  );
}
