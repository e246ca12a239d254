import { useCallback, useEffect, useState } from "preact/hooks";
import { send } from "../api";
import { dateTime } from "../format";
import { useAction } from "../hooks";
import { Badge, Button, Dialog, Loading, Notice } from "../kit";
import { type Certificate, routeOf } from "./model";

export function CertificateFacts({ certificate }: { certificate: Certificate }) {
  const expired = Date.parse(certificate.expires) < Date.now();
  return (
    <dl class="connections-facts">
      <dt>Issued to</dt>
      <dd>{certificate.subject}</dd>
      <dt>SHA-256</dt>
      <dd class="mono">{certificate.fingerprint.toUpperCase().replace(/..(?=.)/g, "$& ")}</dd>
      <dt>Expires</dt>
      <dd>
        {dateTime(certificate.expires).slice(0, 10)} {expired && <Badge tone="warn">expired</Badge>}
      </dd>
    </dl>
  );
}

export function DownloadCertificate({ certificate }: { certificate: Certificate }) {
  const download = () => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([Uint8Array.from(atob(certificate.der), (c) => c.charCodeAt(0))], { type: "application/pkix-cert" }));
    link.download = "taglift.der";
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  };
  return (
    <Button icon="download" onClick={download}>
      Download certificate
    </Button>
  );
}

const titles = { own: "The gateway's own", trusted: "A server that you approved", pending: "A server that waits for approval" };

/** A source's trust list, which is no part of the draft. */
export function CertificatesDialog({ source, onClose }: { source: string; onClose(): void }) {
  const [list, setList] = useState<Certificate[]>();
  const { run, error } = useAction();
  const load = useCallback(async () => {
    setList((await send<{ certificates: Certificate[] }>("POST", routeOf("sources", source, "certificates"), {})).certificates);
  }, [source]);
  useEffect(() => void run(load), [run, load]);
  const trust = (c: Certificate, trusted: boolean) =>
    run(() => send("POST", routeOf("sources", source, "trust"), { fingerprint: c.fingerprint, trusted }).then(load));
  return (
    <Dialog title={`Certificates of ${source}`} actions={<Button onClick={onClose}>Done</Button>} onClose={onClose}>
      <p class="muted">Each side must trust the other. A change here needs no applying, and counts from the next connection on.</p>
      <Notice tone="bad">{error}</Notice>
      {!list && !error && <Loading />}
      {list?.map((c) => (
        <section key={c.fingerprint} class="connections-box stack" aria-label={titles[c.state]}>
          <div class="row">
            <h3 class="grow">{titles[c.state]}</h3>
            {c.state === "own" ? (
              <DownloadCertificate certificate={c} />
            ) : (
              <Button kind={c.state === "trusted" ? "danger" : "primary"} onClick={() => trust(c, c.state !== "trusted")}>
                {c.state === "trusted" ? "Withdraw" : "Approve"}
              </Button>
            )}
          </div>
          <CertificateFacts certificate={c} />
        </section>
      ))}
      {list?.length === 1 && <p class="muted">No server has shown a certificate yet. One appears here after a test with any security but none.</p>}
    </Dialog>
  );
}
