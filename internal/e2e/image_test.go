package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
)

const (
	imagePassword = "a password from the FAT file"
	imageSetup    = `hostname: press-line
admin_password: '` + imagePassword + `'
plant: {address: 192.168.10.20/24}
uplink: {interface: "52:54:00:00:00:01", address: dhcp}
time_servers: [10.0.2.123]
ssh_keys:
  - `
	imageConfig = `version: 1
site: {id: line1, base: "https://plant.example/"}
tags: tags.csv
sources:
  sensors: {type: mqtt, url: "mqtt://192.168.10.100:1883", topics: ["plant/#"], time: /ts, username: box, password: broker-secret}
sinks:
  cloud: {type: nats, url: "nats://10.0.2.100:4222", subject: rdf.plant, jetstream: RDF}
`
)

// TestImage takes a flashed disk through a box's life, under each firmware. The
// two share the slow steps that do not depend on firmware between them.
func TestImage(t *testing.T) {
	if *imageBase == "" {
		t.Skip("`make test-image` runs this")
	}
	w := newWorkshop(t)
	t.Run("u-boot", func(t *testing.T) {
		// The Pi's own files lie unused on this disk: QEMU models no Pi 4.
		l := newLife(t, w, "/usr/lib/u-boot/qemu_arm64/u-boot.bin", "rpi4")
		l.live(l.provision, l.powerCut, l.refuseBundles, l.updateByAPI, l.rollBackCrash, l.resetAtConsole)
	})
	t.Run("edk2", func(t *testing.T) {
		l := newLife(t, w, "/usr/share/qemu-efi-aarch64/QEMU_EFI.fd", "uefi")
		l.live(l.provision, l.useService, l.changeNetwork, l.powerCut, l.refuseBundles, l.updateByCommand, l.rollBackHang)
	})
}

// life is a box, with its plant and its cloud.
type life struct {
	*vm
	plant *testenv.Mosquitto
	cloud *jetStream
	link  *testenv.Proxy
	// identity is what the box made for itself at its first start.
	identity string
	// trialTook is the time from the start of a good update to its being confirmed.
	trialTook time.Duration
}

func newLife(t *testing.T, w *workshop, firmware, board string) *life {
	nats := testenv.FreeAddr(t)
	l := &life{
		plant: testenv.StartMosquitto(t, "", "max_queued_messages 0", "log_type all"),
		cloud: startJetStream(t, nats), link: testenv.StartProxy(t, nats),
	}
	disk := w.flash(t, board, map[string]string{
		"taglift.yaml": imageSetup + w.read(t, "ssh.pub"), "gateway.yaml": imageConfig,
		"tags.csv": "source,address,name\nsensors,plant/oven#/n,oven/n\n",
	})
	l.vm = newVM(t, w, firmware, disk, l.plant.Addr, l.link.Addr)
	return l
}

// live takes steps, each of which returns what it has shown.
func (l *life) live(steps ...func() string) {
	defer l.saveJournal()
	for _, step := range steps {
		start := time.Now()
		shown := step()
		l.t.Logf("%s (%v)", shown, time.Since(start).Round(time.Second))
	}
}

func (l *life) subscribed() {
	l.t.Helper()
	l.eventually("a subscription", func() error { return atLeast(1, strings.Count(l.plant.Log(), "Sending SUBACK")) })
}

// acknowledged counts the values that the gateway has acknowledged since the broker started.
func (l *life) acknowledged() int { return strings.Count(l.plant.Log(), "Received PUBACK") }

// forgetful restarts the broker, so that it cannot make up for anything that the box has lost.
func (l *life) forgetful() {
	l.plant.Stop()
	l.plant.Start()
}

func atLeast(want, got int) error {
	if got < want {
		return fmt.Errorf("got %d of %d", got, want)
	}
	return nil
}

// delivered waits for at least n values of a tag, which must count up from 0.
func (l *life) delivered(name string, n int) {
	l.t.Helper()
	var values []string
	l.eventually("values of "+name, func() error {
		values = l.cloud.statements().values(name)
		return atLeast(n, len(values))
	})
	countsUp(l.t, values, 0, len(values))
}

const identityCommand = "cat /etc/machine-id /data/system/ssh/host_key.pub"

func (l *life) provision() string {
	l.powerOn()
	l.shows("Taglift 1 on press-line")
	l.shows("https://192.168.10.20/")
	l.logIn(imagePassword)
	if status := l.until(`"192.168.10.20/24"`, `"10.0.2.15/24"`, `"169.254.`); len(status.Problems) > 0 {
		l.t.Fatal(status.Problems)
	}
	l.identity = l.says(identityCommand)
	contains(l.t, l.says(`hostname; systemctl is-system-running --wait; findmnt -no FSTYPE /; sysctl net.ipv4.ip_forward;
		cat /sys/class/watchdog/watchdog0/state; timedatectl show-timesync -p SystemNTPServers; ps -o user= -p $(systemctl show -P MainPID taglift)`),
		"press-line\nrunning\nerofs\nnet.ipv4.ip_forward = 0\nactive\nSystemNTPServers=10.0.2.123\ntaglift")
	if size, _ := strconv.Atoi(l.says("df -m --output=size /etc/taglift | tail -1")); size < 2000 {
		l.t.Errorf("the data partition has grown to only %d MiB", size)
	}
	var status json.RawMessage
	check(l.t, l.call("GET", "/status", nil, &status))
	contains(l.t, string(status), "the clock is not synchronised")
	l.subscribed()
	publish(l.t, l.plant, "plant/oven", counter(0, 200))
	l.delivered("oven/n", 200)
	return "provisioned, and passed 200 values with " + l.says(`sed -n 's/MemAvailable: *//p' /proc/meminfo`) + " of memory available"
}

// useService tries what only a running systemd can show of the hardened unit.
func (l *life) useService() string {
	l.says(`cd /etc/taglift && cp gateway.yaml tags.csv /run && echo secret >/run/broker &&
		mkdir /run/systemd/system/taglift.service.d &&
		printf '[Service]\nLoadCredential=broker:/run/broker\n' >/run/systemd/system/taglift.service.d/secret.conf &&
		sed -i 's/broker-secret/"${credential:broker}"/' gateway.yaml && systemctl daemon-reload && systemctl restart taglift`)
	ports := []string{"ttyS0", "ttyUSB0"}
	for _, port := range ports {
		l.says(fmt.Sprintf(`cd /etc/taglift && echo %s,hr:0,%[1]s >>tags.csv &&
			sed -i '/^sources:/a\  %[1]s: {type: modbus, url: "rtu:///dev/%[1]s"}' gateway.yaml`, port))
	}
	l.says("systemctl reload taglift")
	for _, port := range ports {
		l.eventually("a Modbus request on "+port, func() error {
			sent, err := os.ReadFile(l.disk + "." + port)
			check(l.t, err)
			return atLeast(1, bytes.Count(sent, []byte{1, 3, 0, 0, 0, 1, 0x84, 0x0a}))
		})
	}
	l.says(`cd /etc/taglift && echo 'snks: {}' >>gateway.yaml && ! systemctl reload taglift &&
		cp /run/gateway.yaml /run/tags.csv . && systemctl reload taglift`)
	l.logIn(imagePassword)
	return "read a credential, reloaded, refused a mistake, and polled a UART and a USB adapter"
}

func (l *life) changeNetwork() string {
	settings := l.until().Settings
	settings.Plant.Address = "192.168.10.21/24"
	check(l.t, l.call("PUT", "/appliance/network", settings, nil))
	l.until(`"addresses":["192.168.10.21/24"`)
	check(l.t, l.call("POST", "/appliance/network/take-back", nil, nil))
	settings = l.until(`"addresses":["192.168.10.20/24"`).Settings

	settings.Proxy = "http://10.0.2.101:3128"
	check(l.t, l.call("PUT", "/appliance/network", settings, nil))
	_ = l.call("POST", "/appliance/network/confirm", nil, nil) // The gateway restarts under it.
	l.eventually("the gateway to have its proxy", func() error {
		_, err := l.ssh("grep -qz ^HTTPS_PROXY=http://10.0.2.101:3128 /proc/$(systemctl show -P MainPID taglift)/environ && systemctl is-active taglift", nil)
		return err
	})
	// From here on the UI is used through the plant's port.
	l.web = l.plantWeb
	l.logIn(imagePassword)
	return "changed an address and took it back, and confirmed a proxy"
}

func (l *life) powerCut() string {
	settings := l.until().Settings
	settings.Hostname = "never-confirmed"
	check(l.t, l.call("PUT", "/appliance/network", settings, nil))

	l.link.Down()
	l.forgetful()
	l.subscribed()
	pub := publisher(l.t, l.plant, "plant/oven")
	values, err := pub.StdinPipe()
	check(l.t, err)
	publishing := testenv.Start(l.t, pub)
	// Values keep coming up to the moment of the cut.
	for n, deadline := 200, time.Now().Add(bootPatience); l.acknowledged() < 1000; n++ {
		if _, err := fmt.Fprintln(values, counter(n, n+1)[0]); err != nil || time.Now().After(deadline) {
			l.t.Fatalf("only %d values were acknowledged: %v", l.acknowledged(), err)
		}
		time.Sleep(10 * time.Millisecond)
	}
	l.qemu.Kill()
	publishing.Kill()
	l.plant.Stop()
	acknowledged := l.acknowledged()
	l.plant.Start()
	l.secretsAreGone()
	if got := len(l.cloud.statements().values("oven/n")); got != 200 {
		l.t.Fatalf("%d values got through the outage", got-200)
	}

	l.powerOn()
	l.shows("taglift-data: recovering journal")
	l.link.Restore()
	l.delivered("oven/n", 200+acknowledged)
	l.logIn(imagePassword)
	l.until(`"hostname":"press-line"`, `"confirm_within":0`)
	return fmt.Sprintf("killed in an outage, then delivered all %d acknowledged values and dropped an unconfirmed setting", acknowledged)
}

// secretsAreGone looks at every byte of the set-up partition, not only at its files.
func (l *life) secretsAreGone() {
	disk, err := os.Open(l.disk)
	check(l.t, err)
	defer disk.Close()
	fat, err := io.ReadAll(io.NewSectionReader(disk, setupOffset, fatSize))
	check(l.t, err)
	for text, want := range map[string]bool{imagePassword: false, "broker-secret": false, "hostname: press-line": true} {
		if bytes.Contains(fat, []byte(text)) != want {
			l.t.Errorf("%q on the set-up partition: want %v", text, want)
		}
	}
}

func (l *life) resetAtConsole() string {
	choose := func(number, word string) {
		l.types(number)
		l.shows("Type " + word + " to go on")
		l.types(word)
	}
	l.shows("Choose a number")
	choose("2", "reset")
	l.logIn(l.shows("The password of admin is now"))

	choose("5", "erase")
	l.shows("erasing the data partition")
	l.shows("Taglift 2 on taglift")
	code := l.shows("Set-up code")
	l.eventually("the UI", func() error { return l.call("GET", "/session", nil, nil) })
	if err := l.call("POST", "/session", map[string]string{"name": "admin", "password": imagePassword}, nil); err == nil {
		l.t.Fatal("the old password still works")
	}
	check(l.t, l.call("POST", "/setup", map[string]string{"code": code, "name": "admin", "password": "chosen after the reset"}, nil))
	l.until(`"settings":{}`, `"192.168.10.15/24"`, `"10.0.2.15/24"`, `"169.254.`, `"problems":[]`)
	if _, err := l.ssh("true", nil); err == nil || !strings.Contains(err.Error(), "Connection") {
		l.t.Errorf("SSH was not asked for, and gives %v", err)
	}
	return "reset a password and then the whole box, which came up on DHCP with a set-up code and no SSH"
}
