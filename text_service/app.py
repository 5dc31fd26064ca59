from infra.web.app import service_app
from text_service.classifiers import internal, routes

app = service_app("text", [routes.router], [internal.router])
