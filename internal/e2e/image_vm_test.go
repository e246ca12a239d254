package e2e

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/box"
	"github.com/taglift/taglift/internal/testenv"
)

// bootPatience bounds a wait for the guest, which is emulated and may share its host.
const bootPatience = 25 * time.Minute

// vm is a box with three ports: to the plant's broker, to the uplink's NATS, and
// to a network without DHCP. It can reach nothing more. Its clock has lost
// its battery, and its two serial ports write to files.
type vm struct {
	*workshop
	t                          *testing.T
	firmware, disk, log        string
	broker, uplink             string // what the guest's connections are relayed to
	plantWeb, uplinkWeb, shell string // forwarded to the guest
	web                        string // the one of those two that is in use
	qemu                       *testenv.Process
	keyboard                   io.Writer
	seen                       int // how much of the console has been waited through
	http                       http.Client
}

func newVM(t *testing.T, w *workshop, firmware, disk, broker, uplink string) *vm {
	jar, _ := cookiejar.New(nil)
	v := &vm{
		workshop: w, t: t, firmware: firmware, disk: disk, broker: broker, uplink: uplink,
		log:      filepath.Join(*imageOut, filepath.Base(t.Name())+".log"),
		plantWeb: testenv.FreeAddr(t), uplinkWeb: testenv.FreeAddr(t), shell: testenv.FreeAddr(t),
		// The box makes its own certificate.
		http: http.Client{Jar: jar, Transport: &http.Transport{
			TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, TLSHandshakeTimeout: time.Minute, DisableKeepAlives: true,
		}},
	}
	v.web = v.uplinkWeb
	check(t, os.WriteFile(v.log, nil, 0o644))
	return v
}

func (v *vm) powerOn() {
	relay := func(guest, host string) string { return fmt.Sprintf("guestfwd=tcp:%s-cmd:socat - TCP:%s", guest, host) }
	args := []string{
		"-M", "virt", "-cpu", "cortex-a53", "-smp", "1", "-m", "512", "-bios", v.firmware, "-rtc", "base=2000-01-01",
		"-display", "none", "-monitor", "none", "-serial", "stdio", "-device", "i6300esb", "-device", "virtio-rng-pci",
		"-drive", "if=none,id=disk,format=raw,file=" + v.disk, "-device", "virtio-blk-pci,drive=disk,bootindex=0",
		"-netdev", "user,id=n0,restrict=on,ipv6=off,net=192.168.10.0/24,host=192.168.10.254," +
			relay("192.168.10.100:1883", v.broker) + ",hostfwd=tcp:" + v.plantWeb + "-192.168.10.20:443",
		"-netdev", "user,id=n1,restrict=on,ipv6=off," + relay("10.0.2.100:4222", v.uplink) +
			",hostfwd=tcp:" + v.uplinkWeb + "-:443,hostfwd=tcp:" + v.shell + "-:22",
		"-netdev", "user,id=n2,restrict=on,ipv4=off,ipv6=on",
		"-chardev", "file,id=uart,path=" + v.disk + ".ttyS0", "-device", "pci-serial,chardev=uart",
		"-chardev", "file,id=ftdi,path=" + v.disk + ".ttyUSB0", "-device", "qemu-xhci", "-device", "usb-serial,chardev=ftdi,always-plugged=on",
	}
	for n := range 3 {
		args = append(args, "-device", fmt.Sprintf("virtio-net-pci,netdev=n%d,mac=52:54:00:00:00:0%[1]d,romfile=", n))
	}
	console, err := os.OpenFile(v.log, os.O_WRONLY|os.O_APPEND, 0)
	check(v.t, err)
	defer console.Close()
	cmd := exec.Command("qemu-system-aarch64", args...)
	cmd.Stdout = console
	v.keyboard, err = cmd.StdinPipe()
	check(v.t, err)
	v.qemu = testenv.Start(v.t, cmd)
	v.qemu.WaitListening(v.shell) // It ends at once over a wrong option.
}

// eventually waits until try returns no error.
func (v *vm) eventually(what string, try func() error) {
	v.t.Helper()
	for deadline := time.Now().Add(bootPatience); ; time.Sleep(3 * time.Second) {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			v.t.Fatalf("gave up waiting for %s: %v\nThe console is in %s.", what, err, v.log)
		}
	}
}

// shows waits for the console to show a text after the last one, and returns the rest of its line.
func (v *vm) shows(text string) (rest string) {
	v.t.Helper()
	v.eventually("the console to show "+text, func() error {
		all, err := os.ReadFile(v.log)
		check(v.t, err)
		before, after, found := strings.Cut(string(all[v.seen:]), text)
		if !found {
			return fmt.Errorf("it ends in %q", all[max(0, len(all)-500):])
		}
		v.seen += len(before) + len(text)
		rest, _, _ = strings.Cut(after, "\n")
		return nil
	})
	return strings.TrimSpace(rest)
}

func (v *vm) types(line string) {
	_, err := fmt.Fprint(v.keyboard, line, "\r")
	check(v.t, err)
}

// call sends a file as it is, and any other body as JSON.
func (v *vm) call(method, path string, body, out any) error {
	patience, contentType := 2*time.Minute, "application/json"
	reader, isFile := body.(io.Reader)
	if isFile {
		patience, contentType = 2*bootPatience, "application/octet-stream"
	} else if body != nil {
		data, err := json.Marshal(body)
		check(v.t, err)
		reader = bytes.NewReader(data)
	}
	ctx, cancel := context.WithTimeout(v.t.Context(), patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, "https://"+v.web+"/api/v1"+path, reader)
	check(v.t, err)
	request.Header.Set("Content-Type", contentType)
	response, err := v.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, answer)
	}
	if err != nil || out == nil {
		return err
	}
	return json.Unmarshal(answer, out)
}

func (v *vm) logIn(password string) {
	v.t.Helper()
	v.eventually("the UI", func() error { return v.call("GET", "/session", nil, nil) })
	check(v.t, v.call("POST", "/session", map[string]string{"name": "admin", "password": password}, nil))
}

// until waits for the box's status, as JSON, to have some texts.
func (v *vm) until(texts ...string) box.Status {
	v.t.Helper()
	var answer struct{ Box json.RawMessage }
	v.eventually(strings.Join(texts, " and "), func() error {
		err := v.call("GET", "/appliance", nil, &answer)
		for _, text := range texts {
			if err == nil && !bytes.Contains(answer.Box, []byte(text)) {
				err = fmt.Errorf("the status is %s", answer.Box)
			}
		}
		return err
	})
	var status box.Status
	check(v.t, json.Unmarshal(answer.Box, &status))
	return status
}

func (v *vm) open(bundle string) io.Reader {
	f, err := os.Open(bundle)
	check(v.t, err)
	v.t.Cleanup(func() { f.Close() })
	return f
}

// ssh runs a command as root. The host's key must stay the one that it first showed.
func (v *vm) ssh(command string, input io.Reader) (string, error) {
	cmd := exec.CommandContext(v.t.Context(), "ssh", "-F", "none", "-i", v.path("ssh"), "-p", testenv.Port(v.shell),
		"-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes", "-o", "IdentityAgent=none", "-o", "ConnectTimeout=120", "-o", "LogLevel=error",
		"-o", "StrictHostKeyChecking=accept-new", "-o", "UserKnownHostsFile="+v.disk+".known", "root@127.0.0.1", command)
	cmd.Stdin = input
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, out)
	}
	return strings.TrimSpace(string(out)), err
}

// saveJournal adds the guest's journal to the logs, if it can still be had.
func (v *vm) saveJournal() {
	if out, err := v.ssh("journalctl --no-pager -o short-monotonic", nil); err == nil {
		check(v.t, os.WriteFile(strings.TrimSuffix(v.log, ".log")+".journal", []byte(out), 0o644))
	}
}

// says returns the output of a command that must succeed, once SSH is up.
func (v *vm) says(command string) (out string) {
	v.t.Helper()
	v.eventually("SSH", func() (err error) {
		out, err = v.ssh(command+"; echo status $?", nil)
		return err
	})
	out, ok := strings.CutSuffix(out, "status 0")
	if !ok {
		v.t.Fatalf("%s: %s", command, out)
	}
	return strings.TrimSpace(out)
}
