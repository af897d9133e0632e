import { createRoot } from "react-dom/client";
import { App } from "./shell/App";
import { applyTheme } from "./shell/theme";

applyTheme();
// Cards are measured in the font in which they are drawn.
const draw = () => createRoot(document.getElementById("root") as HTMLElement).render(<App />);
document.fonts.load("13px Inter").then(draw, draw);
