import { useEffect } from "react";
import { Workbench } from "./Workbench";
import type { View } from "./data/types";
import { useSession } from "./data/useSession";
import { Budget } from "./panels/Budget";
import { Cards } from "./panels/Cards";
import { Controls } from "./panels/Controls";
import { DropZone } from "./panels/DropZone";
import { Header } from "./panels/Header";

export function App({ fixed }: { fixed?: View }) {
  const session = useSession(fixed);
  const { view, error, notice } = session;
  const name = view?.report.name;
  useEffect(() => {
    document.title = name ? `${name} · tcad` : "tcad";
  }, [name]);

  return (
    <div className="app" aria-busy={session.busy}>
      <Header session={session} />
      {view && <Controls view={view} session={session} />}
      {error && (
        <div className="banner error" role="alert">
          <pre>{error}</pre>
          {view && <span>Showing the last good view.</span>}
        </div>
      )}
      {notice && (
        <div className="banner error" role="alert">
          <pre>{notice}</pre>
          <button onClick={session.dismissNotice}>Dismiss</button>
        </div>
      )}
      {view ? (
        <>
          <Cards report={view.report} />
          <Budget report={view.report} />
          <Workbench key={session.viewPath} view={view} />
        </>
      ) : (
        <p className="empty">{error ? "Save the file again, or drop another model here." : "Analysing…"}</p>
      )}
      {session.isLive && <DropZone onFile={session.open} />}
    </div>
  );
}
