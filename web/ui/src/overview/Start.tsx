import { useAdmin } from "../access/session";
import { Button, Card, Icon } from "../kit";
import { href } from "../router";
import type { Status } from "../status";

/** The steps to a working gateway, for as long as one is left. */
export function Start({ status }: { status: Status }) {
  const admin = useAdmin();
  const sources = Object.values(status.sources);
  const steps = [
    { done: sources.length > 0, title: "Connect a source", text: "An OPC UA server, a Sparkplug or MQTT broker, or a Modbus device.", action: "Add a source", page: "connections" },
    { done: sources.some((s) => s.lifted.tags > 0), title: "Choose its tags", text: "Pick them from the source, or import the list that you have.", action: "Import a tag list", page: "import" },
    { done: Object.keys(status.sinks).length > 0, title: "Send them on", text: "To a broker, a web service, a triple store or a file. Until then they are only stored.", action: "Add a sink", page: "connections" },
  ];
  const next = steps.find((step) => !step.done);
  if (!next || !admin) return null;
  return (
    <Card title="Get started" lead="Changes stay in a draft until you apply them.">
      <ol class="overview-steps">
        {steps.map((step, i) => (
          <li key={step.title}>
            <span class={`overview-step ${step.done ? "good" : "info"}`}>{step.done ? <Icon name="check" /> : i + 1}</span>
            <div>
              <h3>
                {step.title}
                {step.done && <span class="unseen"> (done)</span>}
              </h3>
              <p class="muted">{step.text}</p>
              {step === next && (
                <Button kind="primary" href={href([step.page])}>
                  {step.action}
                </Button>
              )}
            </div>
          </li>
        ))}
      </ol>
    </Card>
  );
}
