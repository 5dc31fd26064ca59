from infra.web.app import service_app
from model_service.alerts import routes as alerts
from model_service.chronicles import routes as chronicles
from model_service.models import routes as models
from model_service.monitors import routes as monitors
from model_service.predictions import routes as predictions

app = service_app(
    "model", [models.router, predictions.router, chronicles.router, monitors.router, alerts.router]
)
