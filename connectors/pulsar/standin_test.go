package pulsar_test

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/taglift/taglift/internal/sinktest"
	"github.com/taglift/taglift/northbound"
)

const maxMessage = 64 << 10

// standIn speaks as much of Pulsar's binary protocol as a producer needs. Its
// token is "secret", and it has every topic but "missing". The commands' types
// are those that the client has registered.
type standIn struct {
	t    *testing.T
	addr string

	mu     sync.Mutex
	conns  []net.Conn
	topics map[string][]northbound.Record
}

func startStandIn(t *testing.T, secure *tls.Config) *standIn {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if secure != nil {
		l = tls.NewListener(l, secure)
	}
	s := &standIn{t: t, addr: l.Addr().String(), topics: map[string][]northbound.Record{}}
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			s.mu.Lock()
			s.conns = append(s.conns, conn)
			s.mu.Unlock()
			serving.Go(func() { s.serve(conn) })
		}
	})
	t.Cleanup(func() {
		l.Close()
		s.restart(t)
		serving.Wait()
	})
	return s
}

func (s *standIn) restart(*testing.T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
}

func (s *standIn) received(topic string) []northbound.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.topics["persistent://public/default/"+topic])
}

func (s *standIn) serve(conn net.Conn) {
	defer conn.Close()
	r, producers := bufio.NewReader(conn), map[uint64]string{}
	for {
		var size uint32
		if binary.Read(r, binary.BigEndian, &size) != nil || size > 2*maxMessage {
			return
		}
		frame := make([]byte, size)
		if _, err := io.ReadFull(r, frame); err != nil {
			return
		}
		command, rest := s.cut("BaseCommand", frame)
		answer := s.make("BaseCommand")
		s.check(prototext.Unmarshal([]byte(s.answer(command, rest, producers)), answer))
		out, err := proto.Marshal(answer)
		s.check(err)
		sizes := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(out)+4)), uint32(len(out)))
		if _, err := conn.Write(append(sizes, out...)); err != nil {
			return
		}
	}
}

func (s *standIn) answer(command protoreflect.Message, rest []byte, producers map[uint64]string) string {
	// Each type of command has the field with its number.
	field := command.Descriptor().Fields().ByNumber(protoreflect.FieldNumber(get(command, "type").Enum()))
	c := command.Get(field).Message()
	switch field.Name() {
	case "connect":
		if string(get(c, "auth_data").Bytes()) != "secret" {
			return `type: ERROR error {request_id: 0 error: AuthenticationError message: "Failed to authenticate"}`
		}
		return fmt.Sprintf(`type: CONNECTED connected {server_version: "stand-in" protocol_version: 19 max_message_size: %d}`, maxMessage)
	case "ping":
		return "type: PONG pong {}"
	case "partitionMetadata":
		return fmt.Sprintf("type: PARTITIONED_METADATA_RESPONSE partitionMetadataResponse {request_id: %v partitions: 0}", get(c, "request_id"))
	case "lookupTopic": // As a proxy answers, so that the client keeps to the address that it has.
		return fmt.Sprintf(`type: LOOKUP_RESPONSE lookupTopicResponse {request_id: %v response: Connect proxy_through_service_url: true
			brokerServiceUrl: "pulsar://%s" brokerServiceUrlTls: "pulsar+ssl://%[2]s"}`, get(c, "request_id"), s.addr)
	case "producer":
		topic := get(c, "topic").String()
		if producers[get(c, "producer_id").Uint()] = topic; strings.HasSuffix(topic, "/missing") {
			return fmt.Sprintf(`type: ERROR error {request_id: %v error: TopicNotFound message: "Topic does not exist"}`, get(c, "request_id"))
		}
		return fmt.Sprintf(`type: PRODUCER_SUCCESS producer_success {request_id: %v producer_name: "p" last_sequence_id: -1}`, get(c, "request_id"))
	case "send":
		return fmt.Sprintf("type: SEND_RECEIPT send_receipt {producer_id: %v sequence_id: %v message_id {ledgerId: 1 entryId: %d}}",
			get(c, "producer_id"), get(c, "sequence_id"), s.store(producers[get(c, "producer_id").Uint()], rest))
	case "close_producer":
		return fmt.Sprintf("type: SUCCESS success {request_id: %v}", get(c, "request_id"))
	}
	s.t.Errorf("the stand-in got the command %s", field.Name())
	return "type: PONG pong {}"
}

// store takes a magic number, a checksum, the metadata and the payload.
func (s *standIn) store(topic string, b []byte) (entry int) {
	if binary.BigEndian.Uint16(b) != 0x0e01 || binary.BigEndian.Uint32(b[2:]) != crc32.Checksum(b[6:], crc32.MakeTable(crc32.Castagnoli)) {
		s.t.Error("a message has a wrong checksum")
	}
	metadata, payload := s.cut("MessageMetadata", b[6:])
	properties, list := map[string]string{}, get(metadata, "properties").List()
	for i := range list.Len() {
		properties[get(list.Get(i).Message(), "key").String()] = get(list.Get(i).Message(), "value").String()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.topics[topic] = append(s.topics[topic], sinktest.Received(get(metadata, "partition_key").String(), payload, func(name string) string { return properties[name] }))
	return len(s.topics[topic])
}

// cut reads a message after its length.
func (s *standIn) cut(kind protoreflect.FullName, b []byte) (_ protoreflect.Message, rest []byte) {
	m, end := s.make(kind), 4+binary.BigEndian.Uint32(b)
	s.check(proto.Unmarshal(b[4:end], m))
	return m.ProtoReflect(), b[end:]
}

func (s *standIn) make(kind protoreflect.FullName) proto.Message {
	found, err := protoregistry.GlobalTypes.FindMessageByName("pulsar.proto." + kind)
	s.check(err)
	return found.New().Interface()
}

func (s *standIn) check(err error) {
	if err != nil {
		s.t.Error(err)
	}
}

func get(m protoreflect.Message, field protoreflect.Name) protoreflect.Value {
	return m.Get(m.Descriptor().Fields().ByName(field))
}
