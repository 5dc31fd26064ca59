from infra.web.app import service_app
from text_service.classifiers import internal, routes, version_routes
from text_service.files import routes as files

app = service_app("text", [routes.router, version_routes.router, files.router], [internal.router])
