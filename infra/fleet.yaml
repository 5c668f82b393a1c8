AWSTemplateFormatVersion: "2010-09-09"
Description: EC2 workers for the stepwell example's activities. It scales between no instances and MaxWorkers.

Parameters:
  WorkflowStack:
    Type: String
    Description: The stack made from template.yaml.
  Bucket:
    Type: String
    AllowedPattern: "[a-z0-9.-]+"
    Description: The S3 bucket that holds the worker.
  Release:
    Type: String
    AllowedPattern: "[A-Za-z0-9/._-]+"
    Description: The prefix under which order-worker and order-worker.service are. A new one replaces the instances.
  Vpc:
    Type: AWS::EC2::VPC::Id
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: They need a route to S3, Step Functions and Auto Scaling.
  InstanceType:
    Type: String
    Default: t3.micro
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64
  MaxWorkers:
    Type: Number
    MinValue: 1
    Default: 4

Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: ec2.amazonaws.com}}
      Policies:
        - PolicyName: work
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [states:GetActivityTask, states:DescribeActivity]
                Resource:
                  - Fn::ImportValue: !Sub ${WorkflowStack}-PackActivity
                  - Fn::ImportValue: !Sub ${WorkflowStack}-HelloActivity
              # These actions take no resource.
              - Effect: Allow
                Action:
                  - states:SendTaskSuccess
                  - states:SendTaskFailure
                  - states:SendTaskHeartbeat
                  - autoscaling:DescribeAutoScalingInstances
                Resource: "*"
              - Effect: Allow
                Action: autoscaling:CompleteLifecycleAction
                Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:*:autoScalingGroupName/${AWS::StackName}
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub arn:${AWS::Partition}:s3:::${Bucket}/${Release}/*

  Profile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [!Ref Role]

  Firewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Nothing in, and only HTTPS out
      VpcId: !Ref Vpc
      SecurityGroupEgress:
        - {IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 0.0.0.0/0}

  LaunchTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: !Ref InstanceType
        IamInstanceProfile: {Arn: !GetAtt Profile.Arn}
        SecurityGroupIds: [!Ref Firewall]
        MetadataOptions: {HttpTokens: required, HttpPutResponseHopLimit: 1}
        BlockDeviceMappings:
          - {DeviceName: /dev/xvda, Ebs: {Encrypted: true, VolumeType: gp3}}
        UserData:
          Fn::Base64: !Sub
            - |
              #!/bin/bash
              set -euo pipefail
              # The group replaces an instance that stops, so a failed set-up does not sit idle.
              trap 'shutdown -h +5' ERR
              aws s3 cp s3://${Bucket}/${Release}/order-worker /usr/local/bin/
              aws s3 cp s3://${Bucket}/${Release}/order-worker.service /etc/systemd/system/
              chmod 755 /usr/local/bin/order-worker
              cat > /etc/order-worker.env <<END
              AWS_REGION=${AWS::Region}
              STEPWELL_ACTIVITIES="${Pack} ${Hello}"
              LIFECYCLE_HOOK=drain
              END
              systemctl enable --now order-worker
            - Pack: {Fn::ImportValue: !Sub "${WorkflowStack}-PackActivity"}
              Hello: {Fn::ImportValue: !Sub "${WorkflowStack}-HelloActivity"}

  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy:
      AutoScalingRollingUpdate: {MaxBatchSize: 1}
    Properties:
      AutoScalingGroupName: !Ref AWS::StackName
      MinSize: "0"
      MaxSize: !Ref MaxWorkers
      VPCZoneIdentifier: !Ref Subnets
      DefaultInstanceWarmup: 180
      LaunchTemplate:
        LaunchTemplateId: !Ref LaunchTemplate
        Version: !GetAtt LaunchTemplate.LatestVersionNumber
      LifecycleHookSpecificationList:
        # Longer than the worker's grace period and flush timeout together.
        - LifecycleHookName: drain
          LifecycleTransition: autoscaling:EC2_INSTANCE_TERMINATING
          HeartbeatTimeout: 480
          DefaultResult: CONTINUE

  AddWorker:
    Type: AWS::AutoScaling::ScalingPolicy
    Properties:
      AutoScalingGroupName: !Ref Group
      PolicyType: StepScaling
      AdjustmentType: ChangeInCapacity
      StepAdjustments:
        - {MetricIntervalLowerBound: 0, MetricIntervalUpperBound: 50, ScalingAdjustment: 1}
        - {MetricIntervalLowerBound: 50, ScalingAdjustment: 2}

  RemoveWorker:
    Type: AWS::AutoScaling::ScalingPolicy
    Properties:
      AutoScalingGroupName: !Ref Group
      AdjustmentType: ChangeInCapacity
      ScalingAdjustment: -1
      Cooldown: "600"

  TasksWaiting:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: More tasks were scheduled than started. Step Functions has no backlog metric.
      AlarmActions: [!Ref AddWorker]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 3
      DatapointsToAlarm: 1
      TreatMissingData: notBreaching
      Metrics:
        - Id: waiting
          Expression: FILL(packs, 0) + FILL(hellos, 0) - FILL(packing, 0) - FILL(greeting, 0)
        - Id: packs
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 60
            Metric:
              Namespace: AWS/States
              MetricName: ActivitiesScheduled
              Dimensions:
                - {Name: ActivityArn, Value: {Fn::ImportValue: !Sub "${WorkflowStack}-PackActivity"}}
        - Id: packing
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 60
            Metric:
              Namespace: AWS/States
              MetricName: ActivitiesStarted
              Dimensions:
                - {Name: ActivityArn, Value: {Fn::ImportValue: !Sub "${WorkflowStack}-PackActivity"}}
        - Id: hellos
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 60
            Metric:
              Namespace: AWS/States
              MetricName: ActivitiesScheduled
              Dimensions:
                - {Name: ActivityArn, Value: {Fn::ImportValue: !Sub "${WorkflowStack}-HelloActivity"}}
        - Id: greeting
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 60
            Metric:
              Namespace: AWS/States
              MetricName: ActivitiesStarted
              Dimensions:
                - {Name: ActivityArn, Value: {Fn::ImportValue: !Sub "${WorkflowStack}-HelloActivity"}}

  Idle:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No task was scheduled for half an hour.
      AlarmActions: [!Ref RemoveWorker]
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      EvaluationPeriods: 6
      TreatMissingData: breaching
      Metrics:
        - Id: scheduled
          Expression: FILL(packs, 0) + FILL(hellos, 0)
        - Id: packs
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 300
            Metric:
              Namespace: AWS/States
              MetricName: ActivitiesScheduled
              Dimensions:
                - {Name: ActivityArn, Value: {Fn::ImportValue: !Sub "${WorkflowStack}-PackActivity"}}
        - Id: hellos
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 300
            Metric:
              Namespace: AWS/States
              MetricName: ActivitiesScheduled
              Dimensions:
                - {Name: ActivityArn, Value: {Fn::ImportValue: !Sub "${WorkflowStack}-HelloActivity"}}

  Alerts:
    Type: AWS::SNS::Topic

  PackingIsLate:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An order waited over ten minutes for a worker.
      AlarmActions: [!Ref Alerts]
      Namespace: AWS/States
      MetricName: ActivityScheduleTime
      Dimensions:
        - {Name: ActivityArn, Value: {Fn::ImportValue: !Sub "${WorkflowStack}-PackActivity"}}
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 600000
      TreatMissingData: notBreaching

Outputs:
  Alerts:
    Description: Subscribe to this topic to hear of late orders.
    Value: !Ref Alerts
