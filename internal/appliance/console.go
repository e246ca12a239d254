package appliance

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/taglift/taglift/internal/box"
)

const (
	// eraseMark has the next start make the data partition anew.
	eraseMark = setupDir + "/erase-everything"

	consoleRefresh = 10 * time.Second
)

// console is the menu on a screen or a serial port. It asks for no login:
// whoever is at the box could as well take its disk.
type console struct {
	*Machine
	box box.Client
	out io.Writer
	// Asking for the entrance takes a process, so the answer is kept while asked holds.
	entrance    entrance
	entranceErr error
	asked       string
}

// choice is an item of the menu. One that changes something wants a word typed
// out, so that noise on a serial line does nothing.
type choice struct {
	key, title    string
	warning, word string
	do            func(context.Context) error
}

func (c *console) choices() []choice {
	return []choice{
		{"1", "Show the log", "", "", c.showLog},
		{"2", "Reset a lost password", "The user admin gets a new password, which is shown here.", "reset", c.resetPassword},
		{"3", "Reset the network", "Every port goes back to DHCP, with no time server and no proxy.", "reset", c.resetNetwork},
		{"4", "Restart", "Nothing is collected until the box is back.", "restart", func(ctx context.Context) error { return c.systemctl(ctx, "reboot") }},
		{"5", "Erase everything", "This erases the configuration, users, keys and ALL DATA, delivered or not.", "erase", c.eraseEverything},
	}
}

// Console shows how to reach the box, again whenever that changes, and serves
// the menu until in or ctx ends.
func (m *Machine) Console(ctx context.Context, in io.Reader, out io.Writer) {
	c := &console{Machine: m, box: box.Client{Socket: m.path(socketFile)}, out: out}
	lines := make(chan string)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(in); scanner.Scan(); {
			select {
			case lines <- strings.TrimSpace(scanner.Text()):
			case <-ctx.Done():
				return
			}
		}
	}()
	for shown := ""; ; {
		if screen := c.screen(ctx); screen != shown {
			shown = screen
			fmt.Fprint(out, screen)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(consoleRefresh):
		case line, ok := <-lines:
			if !ok {
				return
			}
			shown = ""
			c.choose(ctx, line, lines)
		}
	}
}

func (c *console) choose(ctx context.Context, key string, lines <-chan string) {
	for _, choice := range c.choices() {
		if choice.key != key {
			continue
		}
		if choice.word != "" {
			fmt.Fprintf(c.out, "%s\nType %s to go on: ", choice.warning, choice.word)
			var answer string
			select {
			case answer = <-lines:
			case <-ctx.Done():
			}
			if !strings.EqualFold(answer, choice.word) {
				fmt.Fprintln(c.out, "Nothing was changed.")
				return
			}
			_, _ = c.Run(ctx, "Chosen at the console: "+choice.title, "systemd-cat", "--identifier=taglift-console") // It is only a record.
		}
		if err := choice.do(ctx); err != nil {
			fmt.Fprintln(c.out, "That failed:", err)
		}
	}
}

func (c *console) showLog(ctx context.Context) error {
	log, err := c.Run(ctx, "", "journalctl", "--no-pager", "--no-hostname", "--lines=40", "--unit=taglift", "--unit=taglift-appliance")
	fmt.Fprint(c.out, log)
	return err
}

// resetPassword makes one up, as a console echoes and has an American keyboard layout.
func (c *console) resetPassword(ctx context.Context) error {
	random := strings.ToLower(rand.Text())
	password := strings.Join([]string{random[:5], random[5:10], random[10:15], random[15:20]}, "-")
	name, err := c.setAdminPassword(ctx, password)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.out, "\nThe password of %s is now %s\nLog in and change it.\n", name, password)
	return nil
}

func (c *console) resetNetwork(ctx context.Context) error {
	status, err := c.box.Status(ctx)
	if err == nil {
		_, err = c.box.Try(ctx, box.Settings{Hostname: status.Settings.Hostname})
	}
	if err == nil {
		_, err = c.box.Confirm(ctx)
	}
	return err
}

func (c *console) eraseEverything(ctx context.Context) error {
	if err := c.write(eraseMark, "", 0o600); err != nil {
		return err
	}
	return c.systemctl(ctx, "reboot")
}
