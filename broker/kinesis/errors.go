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

	"github.com/taglift/taglift/northbound"
)

// maxSkew is a little under the clock error that AWS allows in a signature.
const maxSkew = 4 * time.Minute

var (
	errThrottled = errors.New("throttled")
	errSilent    = errors.New("the server does not answer")
)

func outcome(verdict northbound.Verdict, format string, args ...any) northbound.Outcome {
	return northbound.Outcome{Verdict: verdict, Err: fmt.Errorf(format, args...)}
}

// asError returns the failure of a call without records as Open and Watch report it.
func asError(o northbound.Outcome) error {
	if o.Verdict == northbound.BadConfig || o.Verdict == northbound.BadMessage {
		return &northbound.ConfigError{Err: o.Err}
	}
	return o.Err
}

// judge says what the error of a call means. BadMessage is for a call that was
// refused for something in it. The SDK's own text is left out: it differs with
// each request, which would flood the log, and it can hold secrets.
func judge(err error) northbound.Outcome {
	if login, ok := errors.AsType[*loginError](err); ok {
		return login.Outcome
	}
	answer, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || answer.HTTPStatusCode() < http.StatusMultipleChoices {
		return judgeLink(err)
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

func (r refusal) judge() northbound.Outcome {
	name := cmp.Or(r.code, fmt.Sprintf("HTTP status %d", r.status))
	cause := name
	if r.text != "" {
		cause = fmt.Sprintf("%s: %.400s", name, strings.TrimSuffix(r.text, "."))
	}
	switch r.code {
	case "ProvisionedThroughputExceededException":
		return outcome(northbound.Retry, "%w: %s; if this lasts, add shards or compress batches", errThrottled, cause)
	case "KMSThrottlingException", "LimitExceededException", "ThrottlingException", "Throttling":
		return outcome(northbound.Retry, "%w: %s", errThrottled, cause)
	case "ValidationException", "InvalidArgumentException":
		return outcome(northbound.BadMessage, "%s", cause)
	case "ResourceNotFoundException":
		return outcome(northbound.BadConfig, "%s; check stream_name and region, or create the stream", cause)
	case "AccessDeniedException", "AccessDenied":
		return outcome(northbound.BadConfig, "%s; give the login that permission", cause)
	case "InvalidSignatureException", "SignatureDoesNotMatch", "IncompleteSignatureException", "IncompleteSignature",
		"UnrecognizedClientException", "InvalidClientTokenId", "ExpiredTokenException", "ExpiredToken",
		"RequestExpired", "RequestTimeTooSkewed":
		// The text can quote the request, with its session token.
		return outcome(northbound.BadConfig, "the login was refused (%s); %s", name, r.loginRemedy())
	}
	switch {
	case strings.HasPrefix(r.code, "KMS"):
		return outcome(northbound.BadConfig, "%s; check the stream's KMS key, and that the login may use it", cause)
	case r.status == http.StatusRequestEntityTooLarge:
		return outcome(northbound.BadMessage, "%w: %s", northbound.ErrTooLarge, cause)
	case r.status == http.StatusTooManyRequests:
		return outcome(northbound.Retry, "%w: %s", errThrottled, cause)
	case r.status == http.StatusOK, r.status == http.StatusRequestTimeout, r.status >= http.StatusInternalServerError:
		return outcome(northbound.Retry, "%s", cause)
	}
	return outcome(northbound.BadConfig, "%s; check the endpoint and the login", cause)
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

// judgeLink is for a call that got no answer, or none that could be read.
func judgeLink(err error) northbound.Outcome {
	if send, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		err = send.Err
	}
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return northbound.Outcome{Err: errSilent}
	case isInvalid && invalid.Reason == x509.Expired:
		return outcome(northbound.BadConfig, "the server's certificate is valid from %s to %s; check the gateway's clock",
			invalid.Cert.NotBefore.Format(time.DateOnly), invalid.Cert.NotAfter.Format(time.DateOnly))
	case untrusted:
		return outcome(northbound.BadConfig, "%w; check tls.ca and tls.server_name", err)
	case plain:
		return outcome(northbound.BadConfig, "the server does not offer TLS; check the endpoint")
	case op != nil && op.Op == "remote error": // how crypto/tls reports an alert
		return outcome(northbound.BadConfig, "%w; check tls.cert and tls.key", err)
	}
	if unread, ok := errors.AsType[*smithy.DeserializationError](err); ok {
		return outcome(northbound.Unknown, "the server's answer cannot be read: %w", unread.Err)
	}
	return outcome(northbound.Unknown, "the connection failed: %w", err)
}

// loginError carries the judgement on a failure to get credentials through the SDK.
type loginError struct{ northbound.Outcome }

func (e *loginError) Error() string { return e.Err.Error() }

// judgeLogin says what a failure to get credentials means.
func judgeLogin(err error) northbound.Outcome {
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		// Its text can quote what the process printed.
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			return outcome(northbound.BadConfig, "the profile's credential_process failed: %w", exit)
		}
		return outcome(northbound.BadConfig, "the profile's credential_process gave no valid credentials")
	}
	if endsAtMetadata(err) {
		return outcome(northbound.BadConfig, "found no AWS credentials; give access_key_id and secret_access_key, or a profile")
	}
	_, called := errors.AsType[*smithy.OperationError](err)
	_, lost := errors.AsType[*smithyhttp.RequestSendError](err)
	o := northbound.Outcome{Verdict: northbound.BadConfig, Err: err} // such as a missing token file
	if called || lost || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		if o = judge(err); o.Verdict == northbound.BadMessage { // No record is at fault.
			o.Verdict = northbound.BadConfig
		}
	}
	return outcome(o.Verdict, "getting AWS credentials: %w", o.Err)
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
