import {Component, type ReactNode, useEffect, useLayoutEffect, useSyncExternalStore} from "react";
import {IconButton} from "./controls/IconButton";
import {useTheme} from "./controls/theme";
import {DevicesPage} from "./pages/DevicesPage";
import {EditorPage} from "./pages/EditorPage";
import {ExamplesPage} from "./pages/ExamplesPage";
import {GraphsPage} from "./pages/GraphsPage";
import {JobsPage} from "./pages/JobsPage";
import {messageOf, useLink} from "./server/api";
import {saveGraph} from "./state/files";
import {useView} from "./state/view";

const pages = [
  {hash: "#examples", title: "Examples", Page: ExamplesPage},
  {hash: "#editor", title: "Editor", Page: EditorPage},
  {hash: "#graphs", title: "Graphs", Page: GraphsPage},
  {hash: "#jobs", title: "Jobs", Page: JobsPage},
  {hash: "#devices", title: "Devices", Page: DevicesPage},
] as const;

function subscribeToHash(onChange: () => void) {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

function ThemeSwitch() {
  const theme = useTheme();
  const other = theme === "dark" ? "light" : "dark";
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  const icon = other === "dark" ? "moon" : "sun";
  return <IconButton icon={icon} label={`Use the ${other} theme`} onClick={() => useView.setState({theme: other})} />;
}

// The right token is taken out of the address before the page is sent.
const hadWrongToken = new URLSearchParams(location.search).has("token");

function LinkBanner() {
  const link = useLink();
  if (link === "lost") {
    return (
      <p className="banner" role="alert">
        Disconnected from the server, and trying again. You can still edit; this browser keeps the changes.
      </p>
    );
  }
  if (link !== "locked") return null;
  return (
    <form className="banner" action="./">
      <span role="alert">
        {hadWrongToken && "That is not this server's token. "}Open the link that weft serve printed, or give the
        server's token:
      </span>
      <input type="password" name="token" aria-label="Token" required />
      <button>Connect</button>
    </form>
  );
}

function Notice() {
  const notice = useView((view) => view.notice);
  const dismiss = () => useView.setState({notice: undefined});
  useEffect(() => {
    const timer = notice && setTimeout(dismiss, 10_000);
    return () => clearTimeout(timer);
  }, [notice]);
  if (!notice) return null;
  return (
    <div className="notice" role="alert">
      <span>{notice.text}</span>
      <IconButton icon="close" label="Dismiss" onClick={dismiss} />
    </div>
  );
}

/** Keeps the navigation and the work within reach if a page cannot be drawn. */
class Boundary extends Component<{children: ReactNode}, {fault?: string}> {
  state: {fault?: string} = {};

  static getDerivedStateFromError = (error: unknown) => ({fault: messageOf(error)});

  render() {
    if (this.state.fault === undefined) return this.props.children;
    return (
      <main className="page">
        <p className="failure">This page failed: {this.state.fault}</p>
        <button onClick={saveGraph}>Save the graph</button>
      </main>
    );
  }
}

export function App() {
  const hash = useSyncExternalStore(subscribeToHash, () => location.hash);
  const current = pages.find((page) => page.hash === hash) ?? pages[0];
  return (
    <>
      <header className="masthead">
        <img src="icon.svg" alt="" />
        <strong>Weft</strong>
        <nav>
          {pages.map((page) => (
            <a key={page.hash} href={page.hash} aria-current={page === current ? "page" : undefined}>
              {page.title}
            </a>
          ))}
        </nav>
        <ThemeSwitch />
      </header>
      <LinkBanner />
      <Boundary key={current.hash}>
        <current.Page />
      </Boundary>
      <Notice />
    </>
  );
}
