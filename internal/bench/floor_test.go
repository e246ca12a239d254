//go:build linux

package bench

import (
	"bufio"
	"encoding/binary"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/taglift/taglift/internal/testenv"
)

const (
	floorVariable = "TAGLIFT_BENCH_FLOOR"
	floorBuffer   = 64 << 10
)

// floor is a program that does only what cannot be avoided. It reads a socket,
// appends that to a file, syncs every 200 ms, and then writes to the socket as
// many bytes for each one read as its first four bytes say, in thousandths.
func floor(addr string) (status int) {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	conn, err := net.Dial("tcp", addr)
	must(err)
	file, err := os.Create("log")
	must(err)
	var growth uint32
	must(binary.Read(conn, binary.BigEndian, &growth))
	buffer, owed := make([]byte, floorBuffer), 0
	for {
		must(conn.SetReadDeadline(time.Now().Add(200 * time.Millisecond)))
		for err = nil; err == nil; {
			var n int
			n, err = conn.Read(buffer)
			_, failure := file.Write(buffer[:n])
			must(failure)
			owed += n * int(growth)
		}
		if !os.IsTimeout(err) {
			return 0
		}
		for must(file.Sync()); owed >= 1000; {
			n, err := conn.Write(buffer[:min(len(buffer), owed/1000)])
			must(err)
			owed -= n * 1000
		}
	}
}

// floorOf has floor send as many bytes as a gateway does for the same messages.
func floorOf(s shape, values int) func(*testing.B) float64 {
	return func(b *testing.B) float64 {
		source, c := startPlant(b, s), startCloud(b)
		gatewayOnMQTT(b, source, c)
		source.send(2000, 0)
		c.awaitAll(source.sent)
		message := s.text(nil, values/2)
		growth := c.read(&c.bytes) * s.size * 1000 / source.sent / len(message)

		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testenv.Must(b, err)
		defer listener.Close()
		self, _ := os.Executable()
		p, cmd := newProgram(b), exec.Command(self)
		cmd.Env = append(os.Environ(), floorVariable+"="+listener.Addr().String())
		p.launch(cmd)
		conn, err := listener.Accept()
		testenv.Must(b, err)
		defer conn.Close()
		testenv.Must(b, binary.Write(conn, binary.BigEndian, uint32(growth)))
		return p.perMillion(values, func() {
			go func() {
				// With a write for each message, the scheduler would decide how many a read gets.
				out := bufio.NewWriterSize(conn, floorBuffer)
				for range values / s.size {
					_, _ = out.Write(message) // The copy below would fail.
				}
				_ = out.Flush()
			}()
			_, err := io.CopyN(io.Discard, conn, int64(values/s.size)*int64(len(message))*int64(growth)/1000)
			testenv.Must(b, err)
		})
	}
}
