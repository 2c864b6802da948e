# What differs from cloud to cloud. These values suit tools/devcloud.
parameters:
  image: dummy
  flavor: m1.tiny
  public_network: public
  admin_cidr: 192.0.2.0/24
