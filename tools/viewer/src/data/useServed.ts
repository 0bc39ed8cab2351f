import { useEffect, useState } from "react";
import { askServed, messageOf, type Served } from "./api";

const pollMilliseconds = 400;

/** Follows the served file. `served` keeps its identity until the file is saved again. */
export function useServed(enabled: boolean): { served?: Served; error?: string } {
  const [served, setServed] = useState<Served>();
  const [error, setError] = useState<string>();
  useEffect(() => {
    let stopped = !enabled;
    void (async () => {
      while (!stopped) {
        try {
          const now = await askServed();
          setServed((before) => (before?.version === now.version && before.path === now.path ? before : now));
          setError(undefined);
        } catch (failure) {
          setServed(undefined);
          setError(messageOf(failure));
        }
        await new Promise((resolve) => setTimeout(resolve, pollMilliseconds));
      }
    })();
    return () => {
      stopped = true;
    };
  }, [enabled]);
  return { served, error };
}
