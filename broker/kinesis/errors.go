package kinesis

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// maxSkew is a little under the clock error that AWS allows in a signature.
const maxSkew = 4 * time.Minute

// Kind is what a failure means for the call.
type Kind uint8

// The kinds of failure.
const (
	Lost      Kind = iota // no answer came, so the call may have taken effect
	Busy                  // it took none, and may be tried again
	Throttled             // like Busy, for going over a quota
	Invalid               // something in it will never be taken
	TooLarge              // like Invalid, for its size
	Refused               // no call works until a person mends something
)

// Error is a failure, with its remedy in its text.
type Error struct {
	Kind Kind
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func failure(kind Kind, format string, args ...any) *Error {
	return &Error{kind, fmt.Errorf(format, args...)}
}

// ExplainRecord is Explain for one record of a call that succeeded.
func ExplainRecord(code, text string) *Error {
	return refusal{status: http.StatusOK, code: code, text: text}.judge()
}

// Explain says what the error of a call means. The SDK's own text is left out:
// it differs with each request, which would flood the log, and it can hold secrets.
func Explain(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	answer, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || answer.HTTPStatusCode() < http.StatusMultipleChoices {
		return explainLink(err)
	}
	r := refusal{status: answer.HTTPStatusCode()}
	if api, ok := errors.AsType[smithy.APIError](err); ok && api.ErrorCode() != "UnknownError" {
		r.code, r.text = api.ErrorCode(), api.ErrorMessage()
	}
	if date, err := http.ParseTime(answer.Response.Header.Get("Date")); err == nil {
		r.skew = time.Since(date)
	}
	return r.judge()
}

// refusal is a server's answer to a call, or to one record of it.
type refusal struct {
	status     int // of HTTP; 200 for a record
	code, text string
	skew       time.Duration // how far the gateway's clock is ahead of the server's
}

func (r refusal) judge() *Error {
	name := cmp.Or(r.code, fmt.Sprintf("HTTP status %d", r.status))
	cause := name
	if r.text != "" {
		cause = fmt.Sprintf("%s: %.400s", name, strings.TrimSuffix(r.text, "."))
	}
	switch r.code {
	case "ProvisionedThroughputExceededException":
		return failure(Throttled, "throttled: %s; if this lasts, add shards or compress batches", cause)
	case "KMSThrottlingException", "LimitExceededException", "ThrottlingException", "Throttling":
		return failure(Throttled, "throttled: %s", cause)
	case "ValidationException", "InvalidArgumentException":
		return failure(Invalid, "%s", cause)
	case "ResourceNotFoundException":
		return failure(Refused, "%s; check stream_name and region, or create the stream", cause)
	case "AccessDeniedException", "AccessDenied":
		return failure(Refused, "%s; give the login that permission", cause)
	case "InvalidSignatureException", "SignatureDoesNotMatch", "IncompleteSignatureException", "IncompleteSignature",
		"UnrecognizedClientException", "InvalidClientTokenId", "ExpiredTokenException", "ExpiredToken",
		"RequestExpired", "RequestTimeTooSkewed":
		// The text can quote the request, with its session token.
		return failure(Refused, "the login was refused (%s); %s", name, r.loginRemedy())
	}
	switch {
	case strings.HasPrefix(r.code, "KMS"):
		return failure(Refused, "%s; check the stream's KMS key, and that the login may use it", cause)
	case r.status == http.StatusRequestEntityTooLarge:
		return failure(TooLarge, "%s", cause)
	case r.status == http.StatusTooManyRequests:
		return failure(Throttled, "throttled: %s", cause)
	case r.status == http.StatusOK, r.status == http.StatusRequestTimeout, r.status >= http.StatusInternalServerError:
		return failure(Busy, "%s", cause)
	}
	return failure(Refused, "%s; check the endpoint and the login", cause)
}

func (r refusal) loginRemedy() string {
	if r.skew.Abs() < maxSkew {
		return "check that the keys are right and have not expired, and check the clock"
	}
	direction := "ahead of"
	if r.skew < 0 {
		direction = "behind"
	}
	by := strings.TrimSuffix(r.skew.Abs().Round(time.Minute).String(), "0s")
	return fmt.Sprintf("the gateway's clock is %s %s the server's, so set it", by, direction)
}

// explainLink is for a call that got no answer, or none that could be read.
func explainLink(err error) *Error {
	if send, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		err = send.Err
	}
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return failure(Lost, "the server does not answer")
	case isInvalid && invalid.Reason == x509.Expired:
		return failure(Refused, "the server's certificate is valid from %s to %s; check the gateway's clock",
			invalid.Cert.NotBefore.Format(time.DateOnly), invalid.Cert.NotAfter.Format(time.DateOnly))
	case untrusted:
		return failure(Refused, "%w; check tls.ca and tls.server_name", err)
	case plain:
		return failure(Refused, "the server does not offer TLS; check the endpoint")
	case op != nil && op.Op == "remote error": // how crypto/tls reports an alert
		return failure(Refused, "%w; check tls.cert and tls.key", err)
	}
	if unread, ok := errors.AsType[*smithy.DeserializationError](err); ok {
		return failure(Lost, "the server's answer cannot be read: %w", unread.Err)
	}
	return failure(Lost, "the connection failed: %w", err)
}

// explainLogin says what a failure to get credentials means.
func explainLogin(err error) *Error {
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		// Its text can quote what the process printed.
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			return failure(Refused, "the profile's credential_process failed: %w", exit)
		}
		return failure(Refused, "the profile's credential_process gave no valid credentials")
	}
	if endsAtMetadata(err) {
		return failure(Refused, "found no AWS credentials; give access_key_id and secret_access_key, or a profile")
	}
	_, called := errors.AsType[*smithy.OperationError](err)
	_, lost := errors.AsType[*smithyhttp.RequestSendError](err)
	e := &Error{Refused, err} // such as a missing token file
	if called || lost || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		if e = Explain(err); e.Kind == Invalid || e.Kind == TooLarge { // No record is at fault.
			e.Kind = Refused
		}
	}
	return failure(e.Kind, "getting AWS credentials: %w", e.Err)
}

// endsAtMetadata reports whether the default chain failed at its last source.
func endsAtMetadata(err error) bool {
	for {
		call, ok := errors.AsType[*smithy.OperationError](err)
		if !ok || call.ServiceID == imds.ServiceID {
			return ok
		}
		err = call.Err
	}
}
