package kinesis

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/taglift/taglift/northbound"
)

const (
	// answerTimeout bounds the wait for the answer to a short request.
	answerTimeout = 10 * time.Second
	// maxAnswer is several times the answer to the largest call.
	maxAnswer = 1 << 20
)

// newClient loads the SDK's settings and gets credentials. It does so afresh at
// each Open, so that a file that was mended needs no restart.
func (s *sink) newClient(ctx context.Context) (*kinesis.Client, *link, error) {
	cfg, err := s.loadConfig(ctx)
	if err != nil {
		return nil, nil, &northbound.ConfigError{Err: err}
	}
	provider := s.provider(cfg)
	if _, err := provider.Retrieve(ctx); err != nil {
		return nil, nil, asError(judge(err))
	}
	trust := s.tls.Clone()
	if client, ok := cfg.HTTPClient.(*awshttp.BuildableClient); ok && trust.RootCAs == nil {
		trust.RootCAs = client.GetTransport().TLSClientConfig.RootCAs // from AWS_CA_BUNDLE
	}
	l := newLink(trust)
	return kinesis.NewFromConfig(cfg, func(o *kinesis.Options) {
		o.HTTPClient, o.Credentials, o.BaseEndpoint = l, provider, cmp.Or(optional(s.Endpoint), o.BaseEndpoint)
	}), l, nil
}

func (s *sink) loadConfig(ctx context.Context) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx, func(o *config.LoadOptions) error {
		o.Region, o.SharedConfigProfile, o.Logger = s.Region, s.Profile, logging.Nop{}
		// A retry inside the SDK would hide an outage, and write records twice unseen.
		o.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
		o.CredentialsCacheOptions = renewEarly
		// This client only fetches credentials, which no ctx interrupts.
		o.HTTPClient = awshttp.NewBuildableClient().WithTimeout(answerTimeout).
			WithTransportOptions(func(t *http.Transport) { t.DisableKeepAlives = true })
		if s.AccessKeyID != "" {
			o.Credentials = credentials.NewStaticCredentialsProvider(s.AccessKeyID, s.SecretAccessKey, s.SessionToken)
		}
		return nil
	})
	if err != nil {
		return cfg, fmt.Errorf("reading the AWS settings: %w", err)
	}
	if cfg.Region == "" {
		return cfg, errors.New("no region is set; give region, or set AWS_REGION")
	}
	// The correction works by retrying, so a wrong clock is reported instead.
	cfg.DisableClockSkewCorrection = true
	return cfg, nil
}

// renewEarly keeps credentials from expiring while a call is on its way.
func renewEarly(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }

// provider returns the sink's credentials. Its errors are of type *loginError.
func (s *sink) provider(cfg aws.Config) aws.CredentialsProvider {
	source := cfg.Credentials
	if s.RoleARN != "" {
		client := sts.NewFromConfig(cfg, func(o *sts.Options) { o.BaseEndpoint = cmp.Or(optional(s.STSEndpoint), o.BaseEndpoint) })
		source = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(client, s.RoleARN, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName, o.ExternalID = s.session, optional(s.ExternalID)
		}), renewEarly)
	}
	return aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		keys, err := source.Retrieve(ctx)
		if err != nil {
			return keys, &loginError{judgeLogin(err)}
		}
		return keys, nil
	})
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// link carries the calls to Kinesis. Unlike the SDK's client it can be closed,
// follows no redirect, and bounds an answer.
type link struct{ http.Transport }

func newLink(trust *tls.Config) *link {
	return &link{http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: answerTimeout}).DialContext,
		TLSClientConfig: trust, TLSHandshakeTimeout: answerTimeout,
		IdleConnTimeout: 30 * time.Second, // before a firewall forgets the connection
	}}
}

// Do implements kinesis.HTTPClient.
func (l *link) Do(request *http.Request) (*http.Response, error) {
	response, err := l.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, err
}
