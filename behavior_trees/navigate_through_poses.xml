<!--
  Drives through several goals, planning each second, for side_planner_server.
  It uses only what Humble, Jazzy, Kilted and Lyrical all have, so it passes on no error codes.
-->
<root BTCPP_format="4" main_tree_to_execute="AStarThroughPoses">
  <BehaviorTree ID="AStarThroughPoses">
    <RecoveryNode name="KeepTrying" number_of_retries="6">
      <PipelineSequence name="PlanWhileDriving">
        <RateController hz="1.0">
          <RecoveryNode name="Plan" number_of_retries="1">
            <ReactiveSequence>
              <RemovePassedGoals input_goals="{goals}" output_goals="{goals}" radius="0.7"/>
              <ComputePathThroughPoses server_name="astar/compute_path_through_poses"
                                       server_timeout="200" goals="{goals}" path="{path}"
                                       planner_id="GridBased"/>
            </ReactiveSequence>
            <ClearEntireCostmap service_name="global_costmap/clear_entirely_global_costmap"/>
          </RecoveryNode>
        </RateController>
        <RecoveryNode name="Drive" number_of_retries="1">
          <FollowPath path="{path}" controller_id="FollowPath"/>
          <ClearEntireCostmap service_name="local_costmap/clear_entirely_local_costmap"/>
        </RecoveryNode>
      </PipelineSequence>
      <ReactiveFallback name="Recover">
        <GoalUpdated/>
        <RoundRobin name="NextRemedy">
          <Sequence name="ForgetMarks">
            <ClearEntireCostmap service_name="local_costmap/clear_entirely_local_costmap"/>
            <ClearEntireCostmap service_name="global_costmap/clear_entirely_global_costmap"/>
          </Sequence>
          <Wait wait_duration="5"/>
          <Spin spin_dist="1.57"/>
          <BackUp backup_dist="0.3" backup_speed="0.05"/>
        </RoundRobin>
      </ReactiveFallback>
    </RecoveryNode>
  </BehaviorTree>
</root>
