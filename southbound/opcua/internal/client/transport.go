package client

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/gopcua/opcua/ua"

	"github.com/taglift/taglift/southbound/opcua/internal/wire"
)

// Sizes in bytes.
const (
	maxMessage    = 16 << 20 // of a response
	maxChunk      = 65535
	minChunk      = 8192
	frameHeader   = 8   // type and size
	chunkOverhead = 128 // at least the headers, padding and signature of a chunk
)

var (
	errClosedByServer = errors.New("the server closed the connection")
	errSilent         = errors.New("the server has been silent")
)

// transport carries chunks over TCP. A link that is silent for timeout fails.
type transport struct {
	socket  net.Conn
	timeout time.Duration
	// What the server takes. A limit of 0 is none.
	chunkSize, messageSize, chunkCount uint32
}

// hello agrees on sizes with the server.
func (t *transport) hello(url string) error {
	frame := []byte("HELF")
	for _, n := range []int{32 + len(url), 0, maxChunk, maxChunk, maxMessage, 0} {
		frame = binary.LittleEndian.AppendUint32(frame, uint32(n))
	}
	if err := t.write(appendBytes(frame, []byte(url))); err != nil {
		return err
	}
	frame, err := t.next()
	if err != nil {
		return err
	}
	var ack struct{ Version, Receive, Send, MessageSize, ChunkCount uint32 }
	if wire.NewDecoder(frame[frameHeader:]).Decode(&ack) != nil || string(frame[:3]) != "ACK" || ack.Receive < minChunk {
		return errors.New("the server's greeting is not valid OPC UA")
	}
	t.chunkSize, t.messageSize, t.chunkCount = min(ack.Receive, maxChunk), ack.MessageSize, ack.ChunkCount
	return nil
}

// next returns the next frame. The server's error message becomes an error
// that wraps its ua.StatusCode.
func (t *transport) next() ([]byte, error) {
	var header [frameHeader]byte
	if err := t.fill(header[:]); err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(header[4:])
	// A server may round its chunks up to a whole block of the cipher.
	if size < frameHeader || size > maxChunk+chunkOverhead {
		return nil, fmt.Errorf("the peer does not speak OPC UA: it sent %q", header)
	}
	frame := make([]byte, size)
	if err := t.fill(frame[copy(frame, header[:]):]); err != nil {
		return nil, err
	}
	if string(frame[:3]) == "ERR" {
		return nil, refusal(frame[frameHeader:])
	}
	return frame, nil
}

// refusal decodes a status with a reason.
func refusal(body []byte) error {
	d := wire.NewDecoder(body)
	status := ua.StatusCode(d.Uint32())
	if reason := d.Text(); reason != "" {
		return fmt.Errorf("%w: %.200q", Status(status), reason)
	}
	return Status(status)
}

func (t *transport) fill(b []byte) error {
	for len(b) > 0 {
		_ = t.socket.SetReadDeadline(time.Now().Add(t.timeout)) // Read reports a closed socket.
		n, err := t.socket.Read(b)
		switch b = b[n:]; {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return fmt.Errorf("%w for %v", errSilent, t.timeout)
		case errors.Is(err, io.EOF):
			return errClosedByServer
		case err != nil:
			return withoutAddresses(err)
		}
	}
	return nil
}

func (t *transport) write(frame []byte) error {
	_ = t.socket.SetWriteDeadline(time.Now().Add(t.timeout)) // Write reports a closed socket.
	_, err := t.socket.Write(frame)
	return withoutAddresses(err)
}

// withoutAddresses drops the local port from an error, which would make every
// attempt look like a new problem.
func withoutAddresses(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	return err
}

// appendBytes appends a ByteString, which is null if b is empty.
func appendBytes(to, b []byte) []byte {
	if len(b) == 0 {
		return append(to, 0xff, 0xff, 0xff, 0xff)
	}
	return append(binary.LittleEndian.AppendUint32(to, uint32(len(b))), b...)
}
