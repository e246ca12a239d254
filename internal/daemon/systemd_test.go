package daemon

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taglift/taglift/internal/testenv"
)

func TestWatchdogIsFedOnlyWhileNothingHangs(t *testing.T) {
	address := filepath.Join(t.TempDir(), "n")
	socket, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: address})
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	var heard testenv.Buffer
	go func() { _, _ = io.Copy(&heard, socket) }()
	t.Setenv("NOTIFY_SOCKET", address)
	t.Setenv("WATCHDOG_USEC", "3000")
	t.Setenv("WATCHDOG_PID", "")

	ctx, stop := context.WithCancel(t.Context())
	rounds := []string{"first", "", "", "", "last"}
	attend(ctx, slog.New(slog.DiscardHandler), func() (status string, stalled error) {
		if status, rounds = rounds[0], rounds[1:]; len(rounds) == 0 {
			stop()
		} else if status == "" {
			stalled = errors.New("stuck")
		}
		return status, stalled
	})
	testenv.Eventually(t, "the last round", func() bool { return strings.HasSuffix(heard.String(), "last") })
	if want := "READY=1" + "WATCHDOG=1\nSTATUS=first" + "STATUS=Stalled: stuck" + "WATCHDOG=1\nSTATUS=last"; heard.String() != want {
		t.Errorf("systemd heard %q", heard.String())
	}
}
