import "@xyflow/react/dist/style.css";
import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/canvas.css";
import "./styles/pages.css";
import "./styles/panels.css";
import {createRoot} from "react-dom/client";
import {App} from "./App";
import {startConnection} from "./state/connection";
import {startStorage} from "./state/storage";
import {currentWork} from "./state/work";

startStorage();
startConnection();
if (!location.hash) history.replaceState(null, "", currentWork().graph.nodes.length > 0 ? "#editor" : "#examples");

// A file dropped beside its target would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
