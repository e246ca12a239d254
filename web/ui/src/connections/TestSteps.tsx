import { messageOf, send } from "../api";
import { type Action, useAction } from "../hooks";
import { Button, Icon, Loading, Notice } from "../kit";
import { CertificateFacts, DownloadCertificate } from "./Certificates";
import { type Certificate, routeOf, type Settings, type Step, type Trial } from "./model";

interface Props {
  trial?: Trial;
  action: Action;
  source: string;
  settings: Settings;
  onAgain(): unknown;
}

const titles: Record<string, string> = { destination: "Login and destination" };
const states = { passed: "passed", failed: "failed", skipped: "not needed", untried: "not tried" };
const sentence = (text: string) => (/^[a-z]+[ ,;]/.test(text) && !text.includes(" = ") ? text.charAt(0).toUpperCase() + text.slice(1) : text);

/** The result of a test, beside the form. */
export function TestSteps(p: Props) {
  const { trial, action } = p;
  const warnings = Object.entries(trial?.warnings ?? {}).map((warning) => warning.join(": "));
  return (
    <section class="connections-test stack" aria-label="Test" aria-live="polite">
      <h3>{trial ? (trial.ok ? "The test passed" : "The test failed") : "Test"}</h3>
      {action.busy && <Loading>Trying, for up to 12 s…</Loading>}
      {!trial && !action.busy && <p class="muted">A test tries these settings step by step. It saves nothing, and stores or sends no value.</p>}
      <Notice tone="bad">{action.error}</Notice>
      {trial && (
        <ol class="connections-steps">
          {trial.steps.map((step) => (
            <StepItem key={step.name} step={step} {...p} />
          ))}
        </ol>
      )}
      <Notice tone="warn">{[...warnings.slice(0, 3), ...(warnings.length > 3 ? [`and ${warnings.length - 3} more`] : [])].join("\n")}</Notice>
    </section>
  );
}

function StepItem({ step, ...p }: Props & { step: Step }) {
  const { state, certificate } = step;
  return (
    <li class={state === "passed" ? "good" : state === "failed" ? "bad" : "plain"}>
      <span class="connections-mark">{state === "passed" ? <Icon name="check" /> : state === "failed" ? <Icon name="close" /> : "–"}</span>
      <div>
        <p>
          <strong>{titles[step.name] ?? step.name.charAt(0).toUpperCase() + step.name.slice(1)}</strong> <span class="note">{states[state]}</span>
        </p>
        {step.text && <p class={state === "failed" ? undefined : "note"}>{sentence(step.text)}</p>}
        {certificate ? <Untrusted certificate={certificate} {...p} /> : step.remedy && <p class="connections-remedy">{messageOf(step.remedy)}.</p>}
      </div>
    </li>
  );
}

function Untrusted({ certificate, source, settings, onAgain }: Props & { certificate: Certificate }) {
  const action = useAction();
  const approve = async () => {
    const body = { settings, fingerprint: certificate.fingerprint, trusted: true };
    if (await action.run(() => send("POST", routeOf("sources", source, "trust"), body))) onAgain();
  };
  const own = certificate.state === "own";
  return (
    <div class="stack connections-remedy">
      <p>{own ? "Make the server trust the gateway's certificate, and check the server's clock." : "Approve it only if the server itself shows this fingerprint."}</p>
      <CertificateFacts certificate={certificate} />
      {own ? (
        <DownloadCertificate certificate={certificate} />
      ) : (
        <Button kind="primary" icon="check" busy={action.busy} onClick={approve}>
          Approve and test again
        </Button>
      )}
      <Notice tone="bad">{action.error}</Notice>
    </div>
  );
}
