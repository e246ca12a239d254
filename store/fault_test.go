package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taglift/taglift/message"
	"github.com/taglift/taglift/store/internal/disk"
	"github.com/taglift/taglift/store/internal/state"
)

// faults make a real folder a stand-in for a failing disk. Each may be nil.
type faults struct {
	create, write, sync, remove error
	badFrom, badTo              int64 // the bytes of each file that cannot be read
}

type faultyFolder struct {
	disk.Dir
	faults atomic.Pointer[faults]
}

func (d *faultyFolder) Create(name string) (disk.File, error) {
	if err := d.faults.Load().create; err != nil {
		return nil, err
	}
	f, err := d.Dir.Create(name)
	return faultyFile{f, d}, err
}

func (d *faultyFolder) Open(name string) (disk.File, error) {
	f, err := d.Dir.Open(name)
	return faultyFile{f, d}, err
}

func (d *faultyFolder) Remove(name string) error {
	if err := d.faults.Load().remove; err != nil {
		return err
	}
	return d.Dir.Remove(name)
}

type faultyFile struct {
	disk.File
	folder *faultyFolder
}

func (f faultyFile) Write(p []byte) (int, error) {
	if err := f.folder.faults.Load().write; err != nil {
		n, _ := f.File.Write(p[:len(p)/2])
		return n, err
	}
	return f.File.Write(p)
}

func (f faultyFile) Sync() error { return errors.Join(f.folder.faults.Load().sync, f.File.Sync()) }

func (f faultyFile) ReadAt(p []byte, at int64) (int, error) {
	if bad := f.folder.faults.Load(); at < bad.badTo && at+int64(len(p)) > bad.badFrom {
		return 0, syscall.EIO
	}
	return f.File.ReadAt(p, at)
}

func startFaulty(t *testing.T, o Options, f faults) (*Store, *faultyFolder) {
	folder := &faultyFolder{Dir: disk.Dir(filepath.Join(o.Dir, logFolder))}
	folder.faults.Store(&f)
	s := must(open(o, folder, &state.File{Path: filepath.Join(o.Dir, "cursors.db")}, 0))
	t.Cleanup(func() { s.Close() })
	s.Start()
	return s, folder
}

// outages records the calls of Options.Unblocked.
type outages struct {
	mu    sync.Mutex
	lines []string
}

func (o *outages) record(from, to time.Time, reason string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lines = append(o.lines, fmt.Sprint(to.Sub(from).Truncate(time.Minute), ": ", reason))
}

func (o *outages) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.Join(o.lines, "\n")
}

// hasRoom is for tests with a synthetic clock.
func hasRoom(t *testing.T, l *Log, reserved bool) bool {
	synctest.Wait()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	return l.WaitForRoom(ctx, reserved) == nil
}

func TestADiskFaultIsVisibleAndClearsByItself(t *testing.T) {
	for cause, f := range map[syscall.Errno]faults{
		syscall.ENOSPC: {write: syscall.ENOSPC},
		syscall.EROFS:  {create: syscall.EROFS, write: syscall.EROFS, remove: syscall.EROFS},
		syscall.EIO:    {sync: syscall.EIO},
	} {
		t.Run(cause.Error(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var told outages
				o := options(t.TempDir())
				o.Unblocked = told.record
				s, folder := startFaulty(t, o, faults{})
				l := s.Log("plant")
				l.Cursor("sink", true)
				extend(t, l, 2, 0)

				folder.faults.Store(&f)
				var acks atomic.Int32
				for n := range uint64(2) {
					check(t, l.Append(Entry{Messages: []message.Message{numbered(2+n, 0)}, Durable: func() { acks.Add(1) }}))
					s.Flush()
					time.Sleep(time.Minute)
				}
				reason := "the store cannot be written: " + cause.Error()
				if status := s.Status(); status.Blocked != reason || status.BlockedTime != 2*time.Minute || acks.Load() != 0 || hasRoom(t, l, true) {
					t.Fatalf("%d acknowledged, with %+v", acks.Load(), status)
				}
				expectBooks(t, l, books{delivered: 2})

				folder.faults.Store(&faults{})
				check(t, l.WaitForRoom(patient(t), false))
				if status := s.Status(); status.Blocked != "" || acks.Load() != 2 || told.String() != "2m0s: "+reason {
					t.Fatalf("%d acknowledged, with %+v, after %q", acks.Load(), status, &told)
				}
				check(t, s.Close())
				if files := filesLike(o.Dir, "*"); len(files) != 2 || sizeOf(files) != s.Status().Size {
					t.Errorf("%q take %d bytes, and the store counts %d", files, sizeOf(files), s.Status().Size)
				}
				expectBooks(t, start(t, o).Log("plant"), books{delivered: 4})
			})
		})
	}
}

func TestCloseReportsWhatItCouldNotWrite(t *testing.T) {
	s, _ := startFaulty(t, options(t.TempDir()), faults{create: syscall.EROFS})
	check(t, s.Log("plant").Append(Entry{Messages: []message.Message{numbered(0, 0)}, Durable: func() { t.Error("acknowledged") }}))
	if err := s.Close(); !errors.Is(err, syscall.EROFS) {
		t.Errorf("got %v", err)
	}
}

func TestAFullDiskCostsOnlyWhatIsDelivered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, folder := startFaulty(t, options(t.TempDir()), faults{})
		l := s.Log("plant")
		cursor, _ := l.Cursor("sink", true)
		extend(t, l, 16, 10_000)
		cursor.Advance(9, nil)
		folder.faults.Store(&faults{write: syscall.ENOSPC})
		check(t, l.Append(Entry{Messages: []message.Message{numbered(16, 0)}}))
		s.Flush()
		time.Sleep(time.Minute)
		expectBooks(t, l, books{dropped: 8, delivered: 8})
	})
}

func TestTheLastCommitIsHeldBackUntilRecoveryCanSyncIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := written(t, 3, 0)
		check(t, os.Remove(filepath.Join(o.Dir, "cursors.db")))
		s, folder := startFaulty(t, o, faults{sync: syscall.EIO})
		l := s.Log("plant")
		check(t, l.Append(Entry{Messages: []message.Message{numbered(3, 0)}}))
		time.Sleep(time.Minute)
		if expectBooks(t, l, books{delivered: 2}); s.Status().Blocked == "" {
			t.Error("the store is not blocked")
		}
		folder.faults.Store(&faults{})
		check(t, l.WaitForRoom(patient(t), false))
		expectBooks(t, l, books{delivered: 4})
	})
}

func TestUnsavedCursorsAreVisibleAndClearByThemselves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := options(t.TempDir())
		obstacle := filepath.Join(o.Dir, "cursors.db.new")
		check(t, os.MkdirAll(filepath.Join(obstacle, "folder"), 0o700))
		s := start(t, o)
		s.Log("plant").Cursor("sink", true)
		time.Sleep(2 * saveEvery)
		if extend(t, s.Log("plant"), 1, 0); s.Status().CursorError == "" {
			t.Error("no error is shown")
		}
		check(t, os.RemoveAll(obstacle))
		if time.Sleep(2 * saveEvery); s.Status().CursorError != "" {
			t.Error(s.Status().CursorError)
		}
		check(t, s.Close())
		if n := len(start(t, o).Cursors()); n != 1 {
			t.Errorf("%d cursors were saved", n)
		}
	})
}

func TestBadSectors(t *testing.T) {
	o := written(t, 25, 1000)
	bad, lost := faults{badFrom: 3 * 4096, badTo: 4 * 4096}, uint64(0)
	for _, f := range framesOf(filesLike(o.Dir, "*.seg")[0]) {
		if f.Start < bad.badTo && f.End > bad.badFrom {
			lost++
		}
	}
	s, folder := startFaulty(t, o, bad)
	l := s.Log("plant")
	r := l.Read(0)
	defer r.Close()
	for range patience - 1 {
		if _, err := r.Next(); !errors.Is(err, syscall.EIO) {
			t.Fatalf("got %v", err)
		}
	}
	if messages, damage := verify(t, l); messages != 25-lost || len(damage) != 1 || damage[0].Messages != lost {
		t.Errorf("verified %d messages, with the damage %v; want %d lost", messages, damage, lost)
	}
	if got := numbersIn(t, l); len(got) != int(25-lost) || got[0] != 0 || got[len(got)-1] != 24 {
		t.Errorf("read %v", got)
	}

	folder.faults.Store(&faults{})
	for r.Offset() < 25 {
		if batch := must(r.Next()); len(batch.Messages) != 1 {
			t.Fatalf("a fault that has passed cost messages: %+v", batch)
		}
	}
}

func TestASecondProcessIsRefused(t *testing.T) {
	const variable = "TAGLIFT_TEST_HOLD_STORE"
	if dir := os.Getenv(variable); dir != "" {
		extend(t, start(t, options(dir)).Log("plant"), 1, 0)
		fmt.Println("holding")
		must(io.ReadAll(os.Stdin))
		return
	}
	o := options(t.TempDir())
	line := append(strings.Fields(os.Getenv("TAGLIFT_TEST_EMULATOR")), os.Args[0], "-test.run=^"+t.Name()+"$")
	first := exec.CommandContext(patient(t), line[0], line[1:]...)
	first.Env = append(os.Environ(), variable+"="+o.Dir)
	defer must(first.StdinPipe()).Close()
	output := bufio.NewReader(must(first.StdoutPipe()))
	check(t, first.Start())
	if said, err := output.ReadString('\n'); said != "holding\n" {
		t.Fatalf("the first process says %q, %v", said, err)
	}
	if _, err := Open(o); !errors.Is(err, disk.ErrLocked) || !strings.Contains(err.Error(), o.Dir) {
		t.Errorf("got %v", err)
	}
	check(t, first.Process.Kill())
	_ = first.Wait() // It says that the process was killed.
	expectBooks(t, start(t, o).Log("plant"), books{delivered: 1})
}
