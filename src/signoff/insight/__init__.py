"""The measures as a report and as Prometheus metrics, and recorded conversations for a backtest."""
