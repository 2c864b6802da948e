# Any member may use load balancers, with no role of Octavia's own.
"load-balancer:read": "role:admin or project_id:%(project_id)s"
"load-balancer:write": "role:admin or project_id:%(project_id)s"
