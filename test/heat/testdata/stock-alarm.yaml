resource_registry:
  AWS::CloudWatch::Alarm: OS::Heat::None
