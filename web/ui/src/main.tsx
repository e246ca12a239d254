import { render } from "preact";
import "./kit/theme.css";
import "./kit/kit.css";
import { Gate } from "./access/Gate";
import { Toasts } from "./kit";
import { Shell } from "./shell/Shell";
import { applyTheme } from "./shell/theme";

applyTheme();
const root = document.getElementById("app");
if (root) {
  render(
    <>
      <Gate>
        <Shell />
      </Gate>
      <Toasts />
    </>,
    root,
  );
}
