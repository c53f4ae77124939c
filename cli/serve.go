package cli

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"millrace/internal/api"
	"millrace/internal/engine"
	"millrace/internal/live"
	"millrace/internal/settings"
)

func serveCommand() *cobra.Command {
	const groups = settings.Data | settings.Content | settings.Engine
	var log console
	var listen string
	command := &cobra.Command{
		Use:   "serve [FLOW.json...]",
		Short: "Serve the REST API",
		RunE: func(c *cobra.Command, paths []string) error {
			s, err := loadSettings(c, groups)
			if err != nil {
				return err
			}
			s.Engine.Log, log.level = slog.New(&log), s.LogLevel
			return serve(c.Context(), s.Engine, listen, paths)
		},
	}
	command.Flags().StringVar(&listen, "listen", "http://127.0.0.1:8080", "the `URL` to listen at")
	settings.Declare(command.Flags(), groups)
	return command
}

func serve(ctx context.Context, cfg engine.Config, listen string, paths []string) (err error) {
	definitions, err := readDefinitions(paths)
	if err != nil {
		return exit{statusInvalid, err}
	}
	listener, err := net.Listen("tcp", strings.TrimPrefix(listen, "http://"))
	if err != nil {
		return exit{statusInvalid, err}
	}
	e, err := engine.Open(cfg)
	if err != nil {
		return exit{statusStore, err}
	}
	defer func() {
		stopping, cancel := context.WithTimeout(context.Background(), stopWithin)
		defer cancel()
		err = errors.Join(err, e.Close(stopping))
	}()
	f, err := live.Open(ctx, live.Config{Engine: e, Dir: cfg.Store.Dir, Log: cfg.Log})
	if err != nil {
		return exit{statusStore, err}
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if err := addDefinitions(ctx, f, definitions, cfg.Log); err != nil {
		return exit{statusInvalid, err}
	}
	handler := api.New(api.Config{Flow: f, Engine: e, Log: cfg.Log})
	defer handler.Close()
	server := &http.Server{Handler: handler}
	defer server.Close()
	go func() { _ = server.Serve(listener) }()
	return e.Wait(ctx)
}
