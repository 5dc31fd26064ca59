from gt_service.cases import routes as cases
from gt_service.days import routes as days
from gt_service.failure_types import routes as failure_types
from infra.web.app import service_app

app = service_app(
    "gt",
    [failure_types.router, cases.router, days.router],
    [failure_types.internal, cases.internal, days.internal],
)
